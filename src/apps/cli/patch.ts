import { type Style, stdout } from './terminal.ts';

const STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan', d: 'bold' };

/** Into a pipe or a file go the very bytes, for `git apply`. */
export function printPatch(patch: string): void {
  if (!stdout.isTerminal()) {
    stdout.raw(patch);
    return;
  }
  for (const line of patch.replace(/\n$/, '').split('\n')) stdout.line(line, STYLES[line[0] ?? '']);
}
