import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Project } from '../support/project.ts';

/** Puts the stand-in first on the project's PATH under both names, so that no real engine can be reached. */
export function standInEngine(where: Project, given: object = {}) {
  const state = mkdtempSync(join(where.base, 'engine-'));
  const script = join(import.meta.dirname, 'container-stand-in.mjs');
  writeFileSync(join(state, 'given.json'), JSON.stringify(given));
  writeFileSync(join(state, 'calls'), '');
  for (const name of ['docker', 'podman']) {
    const launcher = `#!/bin/sh\nexec '${process.execPath}' '${script}' '${state}' ${name} "$@"\n`;
    writeFileSync(join(state, name), launcher, { mode: 0o755 });
  }
  where.env.PATH = `${state}:${where.env.PATH}`;
  const calls = (): string[][] =>
    readFileSync(join(state, 'calls'), 'utf8')
      .split('\n')
      .flatMap((line) => (line ? [JSON.parse(line)] : []));
  return { calls, containers: () => readdirSync(state).filter((name) => name.startsWith('pawl-')) };
}
