// A task with every kind of step, for killing at any moment, and what must hold afterwards.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startScriptedServer } from '../../src/testing/index.ts';
import { bash, DONE, edit, read, together, write } from './play.ts';
import { type Project, project } from './project.ts';
import { UNATTENDED_FLAGS } from './walls.ts';

const OLD = 'old line\n'.repeat(20_000);
const NEW = 'new line\n'.repeat(20_000);
export const START = { 'big.txt': OLD, 'count.txt': 'x\n' };

const STEPS = [
  together(read('big.txt', { limit: 1 }), read('count.txt')),
  bash('echo one >> log'),
  write('big.txt', NEW),
  // Applied twice, this edit would show.
  together(edit('count.txt', 'x', 'x+'), bash('echo two >> log; sleep 0.02'), bash('echo three >> log')),
  DONE,
];
const FIX = bash('touch fixed');

/** Follows the conversation and not a counter, so it serves any number of runs, however they are cut. */
export function crashServer() {
  return startScriptedServer((request: any) => {
    const { messages } = request.body;
    const step = messages.filter(({ role }: any) => role === 'assistant').length;
    const last = JSON.stringify(messages.at(-1));
    const wasSentBack = messages.at(-1).role === 'user' && /not done/.test(request.text.slice(-4000) + last);
    // A fix that was cut off is safe to repeat.
    return STEPS[step] ?? (wasSentBack || /outcome is unknown/.test(last) ? FIX : DONE);
  });
}

export function crashRun(url: string) {
  const p = project(START);
  const model = ['--model', 'openai-compatible/scripted', '--base-url', `${url}/v1`];
  return { p, args: ['run', 'Do the task.', ...model, ...UNATTENDED_FLAGS, '--check', 'test -e fixed', '--json'] };
}

export const logOf = (p: Project, id = readdirSync(join(p.pawlHome, 'runs')).sort().at(-1) ?? '') =>
  join(p.pawlHome, 'runs', id, 'journal.jsonl');

export const eventsOf = (p: Project, id?: string): any[] =>
  readFileSync(logOf(p, id), 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

/** No command ran twice, and no file is half written. */
export function expectWhole(p: Project) {
  const lines = p.text('log')?.split('\n').filter(Boolean) ?? [];
  expect(lines).toEqual([...new Set(lines)]);
  expect([OLD, NEW].includes(p.text('big.txt') ?? ''), 'big.txt is wholly old or wholly new').toBe(true);
  expect(['x\n', 'x+\n']).toContain(p.text('count.txt'));
}

/** Each request holds the tools and all the messages of the one before. */
export function expectGrowingPrefix(requests: any[]) {
  for (const [index, { body }] of requests.slice(1).entries()) {
    const before = requests[index].body;
    expect(JSON.stringify([body.tools, body.messages.slice(0, before.messages.length)])).toBe(
      JSON.stringify([before.tools, before.messages]),
    );
  }
}

/** Node's arguments for a Pawl that kills itself the moment that it has journalled a matching line for the nth time. */
export const killedAfter = (nth: number, pattern = '') => [
  '--import',
  `data:text/javascript,${encodeURIComponent(`
    import fs from 'node:fs';
    const write = fs.writeFileSync;
    let seen = 0;
    fs.writeFileSync = (file, data, ...more) => {
      write(file, data, ...more);
      const line = typeof file === 'number' && Buffer.isBuffer(data) ? data.toString() : '';
      const isEvent = /^\\{"type":".*"at":"[^"]+"\\}\\n$/.test(line);
      if (isEvent && new RegExp(${JSON.stringify(pattern)}).test(line) && ++seen === ${nth}) process.kill(process.pid, 'SIGKILL');
    };`)}`,
];
