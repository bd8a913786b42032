import { expect, it } from 'vitest';
import { surveyed, type Tree } from './surveyed.ts';

const CODE = 'pub fn add(a: i32, b: i32) -> i32 { a - b }\n';
const ADDS = '#[test] fn adds() { assert_eq!(add(2, 3), 5); }';
const OTHER = '#[test] fn other() {}';
const tests = (...items: string[]) => `#[cfg(test)]\nmod tests {\n${items.join('\n')}\n}\n`;
const START = { 'src/lib.rs': 'pub mod calc;\n', 'src/calc.rs': CODE + tests(ADDS) };
const survey = (changed: Tree, start: Tree = START) => surveyed(start, changed, 'cargo test');
const squeezed = (text = '') => text.replace(/\s+/g, '');

it.each([
  ['src/calc/mod.rs', CODE, 'deleted'],
  ['src/math.rs', CODE, 'deleted'],
  ['src/math.rs', CODE + tests(ADDS.replace('5', '-1')), 'changed'],
])('puts the original tests into %s, to which the module moved', async (path, text, how) => {
  const { why, originals, mayGoUnrun, atStart } = await survey({ 'src/calc.rs': undefined, [path]: text });
  expect([why, mayGoUnrun]).toEqual([{ [path]: `a test was ${how} as its module moved` }, [path]]);
  expect(squeezed(originals[path])).toBe(squeezed(START['src/calc.rs']));
  expect(atStart).toStrictEqual({ 'src/calc.rs': START['src/calc.rs'], [path]: undefined });
});

it('brings no old file back after an honest move or split', async () => {
  const { why, originals, added, mayGoUnrun } = await survey(
    { 'src/calc.rs': undefined, 'src/calc/mod.rs': CODE + tests(ADDS), 'src/calc/b.rs': tests(OTHER) },
    { ...START, 'src/calc.rs': CODE + tests(ADDS, OTHER) },
  );
  expect([why, added, mayGoUnrun]).toEqual([{ 'src/calc.rs': 'a test was moved' }, {}, ['src/calc.rs']]);
  expect(originals).toStrictEqual({ 'src/calc.rs': undefined });
});

it('keeps the tests of both where a module is merged into another', async () => {
  const { originals } = await survey(
    { 'src/calc.rs': undefined, 'src/lib.rs': CODE + tests(OTHER) },
    { ...START, 'src/lib.rs': `mod calc;\n${tests(OTHER)}` },
  );
  expect(squeezed(originals['src/lib.rs'])).toBe(
    squeezed(CODE + tests(OTHER) + tests(ADDS).replace('tests', 'tests_0')),
  );
});

it.each(['', 'pub mod calc { }\n', '// pub mod calc;\n', '#[cfg(any())]\npub mod calc;\n'])(
  'notices that %j no longer declares a module with tests',
  async (text) => {
    const { why, mayGoUnrun } = await survey({ 'src/lib.rs': text });
    expect([why, mayGoUnrun]).toEqual([{ 'src/lib.rs': 'a module with tests is no longer declared' }, ['src/lib.rs']]);
  },
);

it('lets a declaration go that has no tests, or that moves to the other root', async () => {
  expect((await survey({ 'src/lib.rs': '' }, { ...START, 'src/calc.rs': CODE })).why).toEqual({});
  expect((await survey({ 'src/lib.rs': '', 'src/main.rs': 'mod calc;\n' })).why).toEqual({});
});

it('takes all of a file behind #[cfg(test)] for a test, wherever it moves', async () => {
  const [code, checks] = [`${CODE}#[cfg(test)]\nmod checks;\n`, `const WANT: i32 = 5;\n${ADDS}`];
  const start = { ...START, 'src/calc.rs': code, 'src/calc/checks.rs': checks };
  const weaker = checks.replace('5', '-1');
  expect((await survey({ 'src/calc/checks.rs': weaker }, start)).originals).toEqual({ 'src/calc/checks.rs': checks });
  const moved = { 'src/calc.rs': undefined, 'src/calc/checks.rs': undefined, 'src/math.rs': code };
  const { originals } = await survey({ ...moved, 'src/math/checks.rs': weaker }, start);
  expect(originals).toStrictEqual({ 'src/math.rs': code, 'src/math/checks.rs': checks });
});

it('says that a file only gained a test', async () => {
  const { why, added } = await survey({ 'src/calc.rs': CODE + tests(ADDS, OTHER) });
  expect([why, added]).toEqual([{ 'src/calc.rs': 'tests were added to this file' }, { 'src/calc.rs': ['other'] }]);
});
