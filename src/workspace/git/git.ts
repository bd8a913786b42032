// Git runs here outside the sandbox, in a repository that the agent may have written to, so it must start no program.
import { delimiter, isAbsolute } from 'node:path';
import type { Variables } from '../../core/folders.ts';
import { MIB } from '../../core/format.ts';
import { resolveLinks, within } from '../files/disk.ts';

const SETTINGS = ['core.fsmonitor=false', 'core.hooksPath=/dev/null', 'submodule.recurse=false'];
const PASSED_ON = ['PATH', 'HOME', 'XDG_CONFIG_HOME', 'GIT_CONFIG_GLOBAL', 'GIT_CONFIG_SYSTEM', 'GIT_CONFIG_NOSYSTEM'];

export type GitResult = { isOk: true; output: Buffer } | { isOk: false; reason: string };

/** `npx` and virtual environments put a project's folders on the PATH, and the agent could leave a `git` in those. */
export function withoutProgramsIn(project: string, env: Variables): Variables {
  const isSafe = (folder: string) => isAbsolute(folder) && within(project, resolveLinks(folder)) === undefined;
  return { ...env, PATH: [...(env.PATH ?? '').split(delimiter).filter(isSafe), '/usr/bin', '/bin'].join(delimiter) };
}

/** Only for commands that convert no file's content, since those would run the repository's filters. */
export function runGit(cwd: string, env: Variables, args: string[], input?: Buffer): Promise<GitResult> {
  // Not imported, since this file is loaded at launch.
  const { execFile } = process.getBuiltinModule('node:child_process');
  const gitEnv = {
    ...Object.fromEntries(PASSED_ON.map((name) => [name, env[name]])),
    LC_ALL: 'C',
    GIT_OPTIONAL_LOCKS: '0',
    // A partial clone would fetch a missing object, with a transport that its settings name.
    GIT_NO_LAZY_FETCH: '1',
    GIT_ALLOW_PROTOCOL: 'none',
  };
  const all = ['--no-pager', ...SETTINGS.flatMap((setting) => ['-c', setting]), ...args];
  const options = { cwd, env: gitEnv, encoding: 'buffer', maxBuffer: 256 * MIB, timeout: 30_000 } as const;
  return new Promise((resolve) => {
    const child = execFile('git', all, { ...options, killSignal: 'SIGKILL' }, (error, output, complaint) =>
      resolve(error ? { isOk: false, reason: String(complaint).trim() || error.message } : { isOk: true, output }),
    );
    // Git may exit without reading; its status tells the story.
    child.stdin?.on('error', () => {}).end(input);
  });
}

export const textOf = (result: GitResult) => (result.isOk ? result.output.toString().trim() : undefined);
