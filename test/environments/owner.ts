// Runs code from src/ in a process of its own, which a test can then kill.
import { mkdtempSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { start } from '../support/command.ts';
import { isAlive, type Project, REPOSITORY } from '../support/project.ts';

/** `source` imports from the root of the repository. The process leads a process group. */
export function startOwner(where: Project, source: string, env = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'owner-'));
  symlinkSync(join(REPOSITORY, 'node_modules'), join(folder, 'node_modules'));
  const outfile = join(folder, 'owner.mjs');
  const stdin = { contents: source, resolveDir: REPOSITORY };
  // The sandbox looks for its helper beside the running script.
  const define = { 'import.meta.url': JSON.stringify(join(REPOSITORY, 'dist', 'owner.js')) };
  buildSync({ stdin, define, outfile, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
  return start(where, [process.execPath, outfile], { env, detached: true });
}

/** A number of seconds for `sleep`, by which the process can be told from all others, in any namespace. */
export const uniqueSeconds = () => `90.${Math.random().toString().slice(2, 12)}`;

export function sleepers(seconds: string): string[] {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'latin1') === `sleep\0${seconds}\0` && isAlive(pid);
    } catch {
      return false;
    }
  });
}

export const PATIENTLY = { timeout: 20_000 };
