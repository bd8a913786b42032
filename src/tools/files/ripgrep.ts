import { asBuffer } from '../../core/encoding.ts';
import type { ToolContext } from '../../core/tool.ts';
import { absolutePath, shortPath } from './load-file.ts';

/** Sorted, so that the same tree gives the same answer. Not memory-mapped, so that a huge file costs no memory. */
const ALWAYS = ['--no-config', '--hidden', '--no-require-git', '--no-mmap', '--sort=path'];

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
  const globs = [...(glob ? [glob] : []), '!.git'].map((pattern) => `--glob=${pattern}`);
  const target = shortPath(absolute, environment);

  let wantsMore = true;
  const argv = [rgPath, ...ALWAYS, ...globs, ...flags, '--', target === '-' ? './-' : target];
  const stop = () => void starting.then((command) => command.stop());
  const starting = environment.start(argv, (chunk) => {
    if (!wantsMore) return;
    wantsMore = onOutput(asBuffer(chunk));
    if (!wantsMore) stop();
  });
  const command = await starting;
  signal.addEventListener('abort', stop);
  const exitCode = await command.exited;
  signal.removeEventListener('abort', stop);
  signal.throwIfAborted();
  return wantsMore ? exitCode : undefined;
}
