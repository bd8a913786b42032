import { describe, expect, test } from 'vitest';
import { readArguments } from '../../src/syntax/shell/options.ts';
import { readCommand } from '../../src/syntax/shell/read-command.ts';
import { isGlob, showWord } from '../../src/syntax/shell/words.ts';

const read = (source: string) =>
  readCommand(source, { folder: '/w', home: '/h', isFolder: (path) => path === '/w/src', gitAlias: () => undefined });
const lastOf = (source: string) => read(source).parts.at(-1);

describe('words', () => {
  test.each([
    [`x 'a b' "c"d \\e $'\\x66'`, ['a b', 'cd', 'e', 'f']],
    ['x ~ ~/a "~" a~ ~other', ['/h', '/h/a', '~', 'a~', '…']],
    ['x {a,b}{1,2}', ['a1', 'a2', 'b1', 'b2']],
    ['v="a b"; x $v "$v"', ['a', 'b', 'a b']],
    ['v=; x $v "$v"', ['']],
    [`v=a; x \${v} \${v:-b} \${v%a} \${w:-b}`, ['a', 'a', '…', '…']],
    ['x pre$(y)post $(echo a) "$(pwd)"', ['pre…post', 'a', '/w']],
    ['v=a; (v=b); v=c y; x $v', ['a']],
    ['v=a; y && v=b; x $v', ['…']],
    ['v=a; v+=b; x $v', ['…']],
    ['v=a; unset v; x $v', ['…']],
    ['v=a:b; IFS=:; x $v', ['…']],
  ])('%s', (source, args) => expect(lastOf(source)?.words.slice(1).map(showWord)).toEqual(args));

  test('only an unquoted wildcard is a glob', () => {
    expect(lastOf(`v='*'; x * '*' \\* $v "$v"`)?.words.slice(1).map(isGlob)).toEqual([true, false, false, true, false]);
  });
});

describe('folders', () => {
  test.each([
    ['cd a && x', ['/w/a']],
    ['cd a; x', ['/w/a', '/w']],
    ['cd src; x', ['/w/src']],
    ['cd a || x', ['/w']],
    ['cd a || exit 1; x', ['/w/a']],
    ['if cd a; then x; fi', ['/w/a']],
    ['(cd src); cd src & x', ['/w']],
    ['eval cd src; x', ['/w/src']],
    ['bash -c "cd src"; x', ['/w']],
    ['cd && x', ['/h']],
    ['cd - && x', ['…']],
    ['while y; do cd a; done; x', ['…']],
  ])('%s', (source, folders) => expect(lastOf(source)?.folders.map(showWord)).toEqual(folders));
});

test('a wrapper and what it starts are both parts', () => {
  const { parts, problem } = read('A=1 timeout 5 env B=2 sh -c "x $(y)"');
  expect(parts.map(({ words }) => words[0])).toEqual(['y', 'timeout', 'env', 'sh', 'x']);
  expect(parts.at(-1)).toMatchObject({ assignments: ['A=1', 'B=2'], via: { words: ['sh', '-c', expect.any(String)] } });
  expect(problem).toContain('only known once it runs');
});

test('redirections into files are outputs, and others are not', () => {
  expect(lastOf('x >a 2>>b &>c 2>&1 >/dev/null >&d <<< text')).toMatchObject({
    input: { from: 'redirection', text: 'text' },
    outputs: ['a', 'b', 'c', 'd'].map((path) => ({ path, appends: path === 'b' })),
  });
});

test('an error in a nested script is a problem, and the other parts are still listed', () => {
  const { parts, problem } = read('x; y "$(if)"');
  expect(problem).toContain('not valid shell');
  expect(parts.map(({ words }) => words[0])).toEqual(['x', 'y']);
});

test('options are read as getopt reads them', () => {
  const options = readArguments(['-am', '--amend', 'file', '--no-v', '--file=f', '--', '-x'], '-m --file');
  expect([options.has('-a'), options.has('--no-verify'), options.has('--amend', '-x')]).toEqual([true, true, false]);
  expect(options.values('-m', '--file')).toEqual(['--amend', 'f']);
  expect(options.operands).toEqual(['file', '-x']);
});
