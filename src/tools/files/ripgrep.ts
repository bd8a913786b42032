import { dirname, join, relative, resolve } from 'node:path';
import { asBuffer } from '../../core/encoding.ts';
import type { Environment } from '../../core/environment.ts';
import { shortPath } from '../../core/format.ts';
import type { ToolContext } from '../../core/tool.ts';
import { absolutePath } from './load-file.ts';

/** Sorted, so that the same tree gives the same answer. Not memory-mapped, so that a huge file costs no memory. */
const ALWAYS = ['--no-config', '--hidden', '--no-mmap', '--sort=path', '--glob=!.git'];

export interface Target {
  path?: string;
  glob?: string;
}

/** Streams ripgrep's output to `onOutput` until that returns false. Gives the exit code, or undefined if it was stopped. */
export async function ripgrep(
  flags: string[],
  { path = '.', glob }: Target,
  { environment, signal }: ToolContext,
  onOutput: (chunk: Buffer) => boolean,
): Promise<number | undefined> {
  const absolute = absolutePath(path, environment);
  const info = await environment.stat(absolute);
  if (!info) throw new Error(`${path} does not exist.`);
  if (info.kind === 'other') throw new Error(`${path} is a device, pipe or socket, not a file or folder.`);
  const { rgPath } = await import('@vscode/ripgrep');
  const filters = [...(await ignoreFlags(environment)), ...globFlags(glob)];
  const target = shortPath(absolute, environment.root);

  let wantsMore = true;
  const argv = [rgPath, ...ALWAYS, ...filters, ...flags, '--', target === '-' ? './-' : target];
  const stop = () => void starting.then((command) => command.stop());
  const starting = environment.start(argv, (chunk) => {
    if (!wantsMore) return;
    wantsMore = onOutput(asBuffer(chunk));
    if (!wantsMore) stop();
  });
  const command = await starting;
  if (signal.aborted) stop();
  signal.addEventListener('abort', stop);
  const exitCode = await command.exited;
  signal.removeEventListener('abort', stop);
  signal.throwIfAborted();
  return wantsMore ? exitCode : undefined;
}

/** Outside a repository `.gitignore` still counts, but not one from above the workspace, such as a home folder's. */
async function ignoreFlags(environment: Environment): Promise<string[]> {
  const { root } = environment;
  for (let at = root; !(await environment.stat(join(at, '.git'))); at = dirname(at)) {
    if (at !== dirname(at)) continue;
    const own = (await environment.stat(join(root, '.gitignore'))) ? ['--ignore-file=.gitignore'] : [];
    return ['--no-require-git', '--no-ignore-parent', ...own];
  }
  return [];
}

/** Ripgrep's own globs bring back ignored files. So it only narrows by file name, and `globFilter` has the last word. */
function globFlags(glob = ''): string[] {
  if (glob.startsWith('!')) return [`--glob=${glob}`];
  const name = /(?:^|\/)([\w.*?-]+)$/.exec(glob)?.[1];
  return name && name !== '**' ? [`--type-add=wanted:${name}`, '--type=wanted'] : [];
}

/** Without a slash a glob is for file names. With one, it starts at the workspace or at the target's path. */
export async function globFilter({ path = '.', glob }: Target, environment: Environment) {
  if (!glob || glob.startsWith('!')) return (_: string) => true;
  const { default: picomatch } = await import('picomatch');
  const pattern = glob.replace(/\/$/, '/**');
  const isMatch = picomatch(pattern.includes('/') ? pattern : `**/${pattern}`, { dot: true });
  const folder = absolutePath(path, environment);
  return (file: string) => {
    const absolute = resolve(environment.root, file);
    return [file, relative(folder, absolute), absolute].some((name) => isMatch(name));
  };
}
