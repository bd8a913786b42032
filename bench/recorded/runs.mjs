import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** Every run in the folder's `*.jsonl.gz` files, one to a line. Each gets its `file`, and always has `steps`. */
export function readRuns(folder) {
  const files = readdirSync(folder).filter((name) => name.endsWith('.jsonl.gz'));
  if (files.length === 0) throw new Error('it holds no *.jsonl.gz file');
  const runs = files.sort().flatMap((file) => {
    const lines = gunzipSync(readFileSync(join(folder, file)))
      .toString()
      .split('\n');
    return lines.flatMap((line, index) => (line.trim() ? [parseRun(line, file, index + 1)] : []));
  });
  if (runs.length === 0) throw new Error('its *.jsonl.gz files hold no run');
  return runs;
}

function parseRun(line, file, number) {
  let run;
  try {
    run = JSON.parse(line);
  } catch {
    // Reported below, with its place.
  }
  if (!isObject(run)) throw new Error(`line ${number} of ${file} is not a JSON object`);
  return { ...run, file, steps: Array.isArray(run.steps) ? run.steps.filter(isObject) : [] };
}

export const isShell = ({ tool }) => tool === 'bash' || tool === 'execute_bash';

/** Every call of a shell tool counts, the empty ones and those typed into a running program too. */
export const commandsOf = (run) => run.steps.filter(isShell).map(({ args }) => String(args?.command ?? ''));
