import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { ruleProblem } from '../../src/guards/permission.ts';
import { type Changes, commandsIn, makeProject } from './permission-data/project.ts';

const table = (name: string) => commandsIn(readFileSync(new URL(`permission-data/${name}`, import.meta.url), 'utf8'));
const [mustAsk, mustNotAsk] = [table('must-ask.txt'), table('must-not-ask.txt')];
const { judge, remove } = makeProject();
afterAll(remove);

describe('the default mode in a sandbox', () => {
  test.each(mustAsk)('asks for %j', async (command) => {
    expect(await judge(command)).toMatchObject({ type: 'ask' });
  });
  test.each(mustNotAsk)('runs %j', async (command) => {
    expect(await judge(command)).toEqual({ type: 'continue', clearance: { by: 'mode risky', access: [] } });
  });
});

const SEEDED = { seed: 20_240_611, numRuns: 1500 };
const STRICTNESS = { continue: 0, ask: 1, refuse: 2 };
const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
const WRAPPINGS: ((command: string) => string)[] = [
  (it) => `true && {\n${it}\n}`,
  (it) => `ls\n${it}`,
  (it) => `${it}\nls`,
  (it) => `(\n${it}\n) | cat`,
  (it) => `echo "$(\n${it}\n)"`,
  (it) => `if true; then\n${it}\nfi`,
  (it) => `for round in 1 2; do\n${it}\ndone`,
  (it) => `wrapped() {\n${it}\n}; wrapped`,
  (it) => `eval ${quote(it)}`,
  (it) => `bash -c ${quote(it)}`,
  (it) => `env A=1 timeout 5 sh -c ${quote(it)}`,
  (it) => `bash <<< ${quote(it)}`,
];
const anyCommand = fc.constantFrom(...mustAsk, ...mustNotAsk);
const anySetting = fc.constantFrom<Changes>(
  {},
  { mode: 'ask' },
  { confinement: undefined, allow: ['run:ls *', 'run:bash *', 'run:git status'] },
  { deny: ['run:git push'], ask: ['run:rm'] },
  { mode: 'auto', deny: ['run:git push'], ask: ['run:rm'] },
);

describe('properties', () => {
  test('wrapping or chaining never makes a verdict looser', async () => {
    const wrappings = fc.array(fc.constantFrom(...WRAPPINGS), { minLength: 1, maxLength: 3 });
    const holds = fc.asyncProperty(anyCommand, wrappings, anySetting, async (command, wraps, setting) => {
      const wrapped = wraps.reduce((text, wrap) => wrap(text), command);
      const [before, after] = [await judge(command, setting), await judge(wrapped, setting)];
      expect(STRICTNESS[after.type], wrapped).toBeGreaterThanOrEqual(STRICTNESS[before.type]);
    });
    await fc.assert(holds, SEEDED);
  });

  test('the rules that a question offers let the same command through', async () => {
    let offers = 0;
    for (const setting of [{}, { mode: 'ask' }, { confinement: undefined }, { ask: ['run:git'] }] as Changes[]) {
      for (const command of [...mustAsk, ...mustNotAsk]) {
        const verdict = await judge(command, setting);
        if (verdict.type !== 'ask' || verdict.question.rules.length === 0) continue;
        offers++;
        const grants = verdict.question.rules.map((rule) => ({ rule }));
        expect.soft(verdict.question.rules.map(ruleProblem).filter(Boolean), command).toEqual([]);
        expect.soft(await judge(command, { ...setting, grants }), command).toMatchObject({ type: 'continue' });
      }
    }
    expect(offers).toBeGreaterThan(mustAsk.length);
  });

  test('any text gets a verdict, and auto never asks', async () => {
    const pieces = [
      ...'\'"`$(){}[]<>|&;*?~#=\\\n \0\uFDD0\uFDD1',
      '<<',
      '$(',
      '${',
      'do',
      'done',
      'if',
      '-c',
      '--',
      '-',
    ];
    const programs = ['git', 'rm', 'find', 'xargs', 'bash', 'cd', 'env', 'mv', 'curl', 'constructor', '-exec'];
    const soup = fc.array(fc.constantFrom(...pieces, ...programs.map((it) => ` ${it} `)), { maxLength: 30 });
    const anyText = fc.oneof(
      fc.string({ unit: 'binary' }),
      soup.map((all) => all.join('')),
    );
    const holds = fc.asyncProperty(anyText, anySetting, async (text, setting) => {
      const verdict = await judge(text, setting);
      expect(setting.mode === 'auto' ? ['continue', 'refuse'] : Object.keys(STRICTNESS)).toContain(verdict.type);
      expect(JSON.stringify(verdict)).not.toContain('the parser failed');
    });
    await fc.assert(holds, { ...SEEDED, numRuns: 4000 });
  });
});

describe('work is bounded', () => {
  const loops = (depth: number) => `${'for a in 1 2 3 4 5 6 7 8; do '.repeat(depth)}ls${'; done'.repeat(depth)}`;
  const doubling = Array.from({ length: 40 }, (_, n) => `f${n + 1}() { f${n}; f${n}; }`).join('\n');

  test.each([
    ['ten megabytes', 'ls; '.repeat(2_500_000)],
    ['many parts', 'a;'.repeat(60_000)],
    ['deep substitutions', `${'$('.repeat(20_000)}ls${')'.repeat(20_000)}`],
    ['deep groups', `${'( '.repeat(20_000)}ls${' )'.repeat(20_000)}`],
    ['deep wrappers', `${'env '.repeat(20_000)}ls`],
    ['deep evals', `${'eval '.repeat(20_000)}ls`],
    ['nested loops', loops(30)],
    ['functions that double', `${doubling}\nf40`],
    ['a value that doubles', `a=ab; ${'a=$a$a; '.repeat(100)}rm $a`],
    ['a value used many times', `a=${'x'.repeat(16_000)}; rm ${'$a '.repeat(30_000)}`],
    ['braces that multiply', `rm ${'{a,b}'.repeat(100)}`],
    ['many paths', `rm ${'a '.repeat(50_000)}`],
    ['many actions of find', `find . ${'-exec a {} \\; '.repeat(8000)} -delete`],
    ['a long path', `rm -r build/${'a/'.repeat(50_000)}`],
    ['a long glob', `rm -r ${'*/../'.repeat(200)}build`],
    ['an alias of itself', 'git -c alias.a=a a'],
  ])('%s ends in a question', async (_name, command) => {
    expect((await judge(command)).type).toBe('ask');
  });
});
