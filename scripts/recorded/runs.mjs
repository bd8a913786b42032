import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

/** Every run in the folder's `*.jsonl.gz` files, one to a line. */
export function readRuns(folder) {
  const files = readdirSync(folder).filter((name) => name.endsWith('.jsonl.gz'));
  if (files.length === 0) throw new Error('it holds no *.jsonl.gz file');
  return files.sort().flatMap((name) => {
    const text = gunzipSync(readFileSync(join(folder, name))).toString();
    return text.split('\n').flatMap((line) => (line.trim() ? [JSON.parse(line)] : []));
  });
}

const SHELL_TOOLS = ['bash', 'execute_bash'];

/** Every call of a shell tool counts, the empty ones and those typed into a running program too. */
export const commandsOf = (run) =>
  run.steps.filter(({ tool }) => SHELL_TOOLS.includes(tool)).map(({ args }) => String(args?.command ?? ''));
