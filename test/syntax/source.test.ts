import { cachedDataVersionTag, setFlagsFromString } from 'node:v8';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newSyntaxError } from '../../src/syntax/source/check.ts';
import { hasSyntaxCheck } from '../../src/syntax/source/languages.ts';
import { outlineOf } from '../../src/syntax/source/outline.ts';

/** A file, and its outline. In each, `(1)` stands on line 3. */
const SAMPLES: [string, string, string[]][] = [
  ['a.py', 'class A:\n    def f(self, x):\n        g(1)\n', ['1-3 class A', ' 2-3 def f(self, x)']],
  [
    'a.jsx',
    'const b = require("b");\nexport const F = ({ x }) =>\n  <a>{g(1)}</a>;\n',
    ['2-3 export const F = ({ x })'],
  ],
  [
    'a.ts',
    'export class A<T> {\n  f(x: T): void {\n    const y = g(1);\n}}',
    ['1-4 export class A<T>', ' 2-4 f(x: T): void'],
  ],
  [
    'a.tsx',
    'type P = {};\nfunction F(p: P) {\n  return <a>{g(1)}</a>;\n}',
    ['1-1 type P = {}', '2-4 function F(p: P)'],
  ],
  ['a.go', 'package a\nfunc (a *A) F() {\n\tg(1)\n}\ntype A struct{}', ['2-4 func (a *A) F()', '5-5 type A struct{}']],
  ['a.rs', 'impl A {\n  pub fn f(&self) {\n    g(1);\n}}', ['1-4 impl A', ' 2-4 pub fn f(&self)']],
  ['A.java', 'class A {\n  void f() {\n    int y = g(1);\n}}', ['1-4 class A', ' 2-4 void f()']],
  ['a.c', 'int g(int);\nchar *f(struct a *x) {\n  g(1);\n}', ['1-1 int g(int)', '2-4 char *f(struct a *x)']],
  ['a.cpp', 'namespace n { class A {\n  void f() {\n    g(1);\n}};}', ['1-4 class A', ' 2-4 void f()']],
  ['A.cs', 'namespace N { class A {\n  void F() {\n    var y = G(1);\n}}}', ['1-4 class A', ' 2-4 void F()']],
  ['a.rb', 'class A < B\n  def f(x)\n    g(1)\n  end\nend', ['1-5 class A < B', ' 2-4 def f(x)']],
  ['a.php', '<?php class A {\n  function f($x) {\n    g(1);\n}}', ['1-4 class A', ' 2-4 function f($x)']],
  ['a.css', '.a\n{\n  scale: calc(1);\n}', ['1-4 .a']],
  ['a.sh', 'f() {\n  :\n  echo $(1)\n}', []],
];

const outline = async (path: string, text: string) =>
  (await outlineOf(path, text)).map((it) => `${' '.repeat(it.depth)}${it.first}-${it.last} ${it.signature}`);

test.each(SAMPLES)('%s is checked and outlined', async (path, text, expected) => {
  expect(hasSyntaxCheck(path)).toBe(true);
  expect(await newSyntaxError(path, undefined, text)).toBeUndefined();
  const broken = text.replace('(1)', '(1))');
  expect(await newSyntaxError(path, text, broken)).toMatchObject({ line: 3, excerpt: expect.stringContaining('(1))') });
  expect(await newSyntaxError(path, broken, `${broken}\n)`)).toBeUndefined();
  expect(await outline(path, text)).toEqual(expected);
  expect(await outline(path, text.replaceAll('\n', '\r\n'))).toEqual(expected);
});

test.each([
  ['x = 1\n  y = 2\n', 2, 'unexpected indent'],
  ['def f():\nreturn 1\n', 2, 'expected an indented block'],
  ['x = 1\nif x:\n    # later\n', 3, 'expected an indented block'],
  ['if x:\n    a\n  b\n', 3, 'matches no outer block'],
  ['if x:\n\ta\n        b\n', 3, 'tabs and spaces'],
  ['try:\n    a\nb\n', 3, 'expected "except"'],
  ['if x:\n    a\nb\nelse:\n    c\n', 4, '"else" continues no block'],
])("Python's layout: %j", async (text, line, message) => {
  expect(await newSyntaxError('a.py', 'pass\n', text)).toMatchObject({
    line,
    message: expect.stringContaining(message),
  });
});

test('odd but valid Python passes', async () => {
  const lines = [
    '\ufeffx = {"é😀": [  # (:',
    '        1], "b":',
    '  2}',
    'y = """',
    '   if x:',
    '""" + \\',
    '      f"{x["b"]:>{3}}"',
    '   # a comment may stand anywhere',
    'if x: pass',
    'else: pass',
    'async def f():',
    '\tasync for a in b: pass',
    '\telse: pass',
    'else_ = 1',
  ];
  expect(await newSyntaxError('a.py', undefined, lines.join('\r\n'))).toBeUndefined();
});

test('comments in JSON pass only where its reader takes them', async () => {
  const commented = '{\n  // why\n  "a": 1,\n}';
  expect(await newSyntaxError('package.json', '{}', commented)).toMatchObject({ line: 2, column: 3 });
  for (const path of ['x/tsconfig.base.json', '.vscode/tasks.json', 'a.jsonc']) {
    expect(await newSyntaxError(path, '{}', commented)).toBeUndefined();
  }
  expect(await newSyntaxError('own.json', commented, commented.replace('1', '2'))).toBeUndefined();
  expect(await newSyntaxError('own.json', commented, commented.replace(':', ''))).toMatchObject({ line: 3 });
});

test('a new C file may use macros that the grammar cannot follow, but must close its braces', async () => {
  const text = 'API(int) f(void) { EACH(x) { g(struct a *); } }\nBEGIN\n';
  expect(await newSyntaxError('a.c', 'int a;', text)).toBeDefined();
  expect(await newSyntaxError('a.c', undefined, text)).toBeUndefined();
  expect(await newSyntaxError('a.c', undefined, 'int f(void) {\n')).toBeDefined();
});

test('other kinds of file, huge files and bottomless nesting pass', async () => {
  expect(['a.txt', 'a.md', 'Makefile'].filter(hasSyntaxCheck)).toEqual([]);
  expect(await newSyntaxError('a.js', 'a', `${'a;\n'.repeat(400_000)}(`)).toBeUndefined();
  expect(await newSyntaxError('a.json', '[]', '['.repeat(200_000))).toBeUndefined();
});

test('whatever the damage, the place is in the text and the excerpt is short', async () => {
  const damage = fc.tuple(fc.constantFrom(...SAMPLES), fc.nat(60), fc.string({ unit: 'binary' }), fc.nat(400));
  await fc.assert(
    fc.asyncProperty(damage, async ([[path, text], at, noise, width]) => {
      const after = text.slice(0, at) + ' '.repeat(width) + noise + text.slice(at + 1);
      const error = await newSyntaxError(path, text, after);
      if (!error) return;
      const line = after.split(/\r\n?|\n/)[error.line - 1];
      expect(error.column).toBeLessThanOrEqual(line.length + 1);
      expect(error.excerpt).toContain(`${error.line}\t`);
      expect(error.excerpt.length).toBeLessThan(700);
    }),
    { seed: 4, numRuns: 300 },
  );
});

test("the host's V8 flags are as they were afterwards", async () => {
  for (const flag of ['--no-wasm-tier-up', '--wasm-tier-up']) {
    setFlagsFromString(flag);
    const tag = cachedDataVersionTag();
    expect(await newSyntaxError('a.py', '', '(')).toBeDefined();
    expect(cachedDataVersionTag()).toBe(tag);
  }
});

test('trees are freed', async () => {
  const text = 'def f(x):\n    return [x, 1]\n'.repeat(200);
  await newSyntaxError('a.py', text, `${text}(`);
  const before = process.memoryUsage().external;
  for (let edits = 0; edits < 80; edits++) await newSyntaxError('a.py', text, `${text}(`);
  expect(process.memoryUsage().external - before).toBeLessThan(4_000_000);
});

test('headings nest, and code and front matter hold none', async () => {
  const text = '---\ntitle: x\n---\n# A\n````sh\n```\n# no\n````\nB\n---\n### C\ntext\n# D\n';
  expect(await outline('a.md', text)).toEqual(['4-12 # A', ' 9-12 ## B', '  11-12 ### C', '13-13 # D']);
});

test('decorators, long signatures and tests are outlined', async () => {
  expect(await outline('a.py', 'N = 1\n@x\ndef f(\n    a,  # why\n    b,\n) -> int:\n    c = 1\n')).toEqual([
    '1-1 N = 1',
    '2-7 def f(a, b) -> int',
  ]);
  expect(await outline('a.js', "describe('a', () => {\n  it('b', () => {\n    const c = 1;\n  });\n});")).toEqual([
    "1-5 describe('a')",
    " 2-4 it('b')",
  ]);
});
