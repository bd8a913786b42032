import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { MIB } from '../../../src/core/format.ts';
import { LIMITS, openInterpreter } from '../../../src/tools/code/interpreter.ts';

/** `echo` gives back its arguments, `slow` does so after a while, and any other tool fails. */
function interpreter(limits = {}) {
  const opened = openInterpreter({ ...LIMITS, ...limits });
  onTestFinished(async () => void (await opened.close()));
  const batches: string[][] = [];
  async function callTools(calls: any[]) {
    batches.push(calls.map(({ name }) => name));
    if (calls[0].name === 'slow') await new Promise((resolve) => setTimeout(resolve, 1200));
    return calls.map((call) => (call.name === 'bad' ? { error: 'It broke.' } : { value: JSON.parse(call.arguments) }));
  }
  const run = (code: string, signal = new AbortController().signal) => opened.run(code, ['echo'], callTools, signal);
  return { run, batches, variables: opened.variables };
}

test('what is declared at the top lasts, and can be declared again', async () => {
  const { run, variables } = interpreter();
  await run('const a = await tools.echo(1), { b, c: [d] } = { b: 2, c: [3] }\nlet e = 4\nfunction f() { return a }');
  await run('class K { n = 5 }\n[1].map(String)');
  expect(await run('console.log(a, b, d, e, f(), new K().n)')).toEqual({ printed: '1 2 3 4 1 5\n' });
  expect(variables().sort()).toEqual(['K', 'a', 'b', 'd', 'e', 'f']);
  const again = 'let a = 6; let e\n[7].map(String); const f = 8; class b {}; function K() { return 9 }';
  expect(await run(`${again}; { const a = 0 } console.log(a, e, f, b.name, K())`)).toEqual({
    printed: '6 undefined 8 b 9\n',
  });
  expect((await run('const { tools } = {}')).failure).toContain('`tools` is there already');
});

test('an error names the lines of the program, and keeps what was printed and declared', async () => {
  const { run } = interpreter();
  await run('\nfunction old() { null.x }');
  const thrown = await run('const kept = 1; console.log("before")\nawait tools.echo()\nold()');
  expect(thrown.printed).toBe('before\n');
  expect(thrown.failure).toMatch(/^TypeError: .*\n {2}at line 2 of an earlier program\n {2}at line 3: old\(\)$/);
  expect((await run('kept\n\nawait tools.bad()')).failure).toBe('ToolError: It broke.\n  at line 3: await tools.bad()');
  expect((await run('console.log(1)\nconst n: number = 1')).failure).toMatch(/at line 2: const n.*\nNothing ran/);
  expect((await run('async function main() { await 0; throw { why: 1 } }\nmain()')).failure).toBe('{"why":1}');
  expect((await run('await new Promise(() => {})')).failure).toContain('nothing will settle');
  expect((await run('const down = () => down() + 1; down()')).failure).toContain('stack overflow');
  expect((await run('try { await tools.bad() } catch (e) { console.log(e.message, kept) }')).printed).toBe(
    'It broke. 1\n',
  );
});

test.each(['def add(a, b):\n  return a + b', 'from typing import List', 'import os; os.getcwd()', 'class Ring:'])(
  'Python is told to go into a file, and not to become JavaScript: %s',
  async (code) => expect((await interpreter().run(code)).failure).toMatch(/That is Python.*tools\.write/),
);

test('a slip beside Python in a string is one of JavaScript', async () => {
  const { failure } = await interpreter().run('const text = `\ndef add(a, b):\n`;\nconst n: number = 1');
  expect(failure).toContain('without types');
});

test('any text goes in and out unchanged, and values print as JSON', async () => {
  const { run } = interpreter();
  const property = fc.asyncProperty(fc.string({ unit: 'binary' }), async (text) => {
    const { printed } = await run(`console.log(await tools.echo(${JSON.stringify(`\0${text}`)}))`);
    expect(printed).toBe(`\0${text}\n`);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
  const { printed } = await run('const o = {}; o.o = o; console.log({ s: new Set([1n]) }, o, tools.echo(), null)');
  expect(printed).toBe('{"s":["1"]} [an object that JSON cannot hold, with the keys o] [a promise: await it] null\n');
});

test('calls made together come together, and none outlives its program', async () => {
  const { run, batches } = interpreter();
  await run('await Promise.all([tools.a(), tools.b()]); await tools.c()');
  expect((await run('[1, 2].forEach(async (n) => console.log(await tools.d(n)))')).printed).toBe('1\n2\n');
  await run('tools.never().then(() => console.log("late")); throw 1');
  expect((await run('console.log(await tools.e(3))')).printed).toBe('3\n');
  expect(batches).toEqual([['a', 'b'], ['c'], ['d', 'd'], ['e']]);
});

test('nothing of the machine is in reach', async () => {
  const { run } = interpreter();
  const names = 'require process fetch Buffer WebAssembly XMLHttpRequest setTimeout std os module Worker'.split(' ');
  for (const name of names) expect((await run(name)).failure).toContain(`'${name}' is not defined`);
  expect((await run('import fs from "node:fs"')).failure).toContain('There are no modules here');
  for (const name of ['node:fs', 'os'])
    expect((await run(`await import("${name}")`)).failure).toContain('could not load');
  const through = [
    'tools.echo',
    'console.log',
    '(await tools.echo({})).constructor',
    '(await tools.bad().catch((e) => e)).constructor',
  ];
  for (const held of through) {
    expect((await run(`console.log(${held}.constructor('return typeof process')())`)).printed).toBe('undefined\n');
  }
});

test('a loop that never ends is stopped without holding Pawl up, and the variables stay', async () => {
  const { run } = interpreter({ ms: 500 });
  await run('const kept = 1');
  let ticks = 0;
  const ticking = setInterval(() => ticks++, 10);
  const outcome = await run('console.log("before")\ntry { for (;;) {} } catch {}');
  clearInterval(ticking);
  expect(outcome).toEqual({ printed: 'before\n', failure: expect.stringContaining('500 ms of its own running time') });
  expect(ticks).toBeGreaterThan(1);
  expect((await run('while (true) await 0')).failure).toContain('500 ms');
  // A call takes none of its time.
  expect(await run('console.log(await tools.slow(kept))')).toEqual({ printed: '1\n' });
  expect((await run('for (;;) {}', AbortSignal.timeout(50))).failure).toContain('The program was stopped here.');
});

test('one that will not stop loses its thread, and the next starts afresh', async () => {
  const { run } = interpreter({ ms: 300 });
  await run('const kept = 1');
  const outcome = await run('console.log("before"); [].copyWithin.call({ length: 2 ** 53 }, 0, 1)');
  expect(outcome).toEqual({ printed: 'before\n', failure: expect.stringContaining('300 ms'), lost: ['kept'] });
  expect((await run('console.log(typeof kept)')).printed).toBe('undefined\n');
});

test('a program that eats memory is stopped, even if it catches the error', async () => {
  const { run } = interpreter({ memoryBytes: 32 * MIB });
  await run('const kept = 1');
  const outcome = await run(
    'console.log("before"); const all = []; for (;;) try { all.push(new Uint8Array(1e6)) } catch {}',
  );
  expect(outcome).toEqual({
    printed: 'before\n',
    failure: expect.stringContaining('32 MiB of memory'),
    lost: ['kept'],
  });
  expect(await run('for (let n = 0; n < 100; n++) new Uint8Array(1e6); console.log(1)')).toEqual({ printed: '1\n' });
});

test('output, calls and arguments are limited for each program', async () => {
  const { run, batches } = interpreter({ printedBytes: 10, calls: 3, argumentChars: 100 });
  const flood = await run('for (;;) console.log("ééé")');
  expect(flood).toEqual({ printed: 'ééé\né', failure: expect.stringContaining('printed more than 10 bytes') });
  expect((await run('for (;;) await tools.echo()')).failure).toContain('more than 3 calls');
  expect((await run('for (;;) tools.echo()')).failure).toContain('more than 3 calls');
  expect((await run('await tools.echo("x".repeat(100))')).failure).toContain('arguments of its calls');
  expect(batches).toHaveLength(3);
  expect(await run('console.log(await tools.echo(1))')).toEqual({ printed: '1\n' });
});
