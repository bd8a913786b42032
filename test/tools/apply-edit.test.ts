import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeText, encodeText } from '../../src/core/encoding.ts';
import { applyEdit } from '../../src/tools/files/apply-edit.ts';

const lf = (text: string) => text.replaceAll('\r\n', '\n');
const filler = (...extra: string[]) =>
  fc.string({
    unit: fc.constantFrom('a', 'b', ' ', '\t', '\n', '\r\n', '$&', "$'", 'é', '’', ...extra),
    maxLength: 25,
  });

const format = fc.oneof(
  fc.record({ encoding: fc.constantFrom('utf-8'), bom: fc.boolean() }),
  fc.record({ encoding: fc.constantFrom('utf-16le', 'utf-16be'), bom: fc.constant(true) }),
  fc.constant({ encoding: 'windows-1252', bom: false }),
);

test('an edit changes no byte outside its span, and writes the new text literally', () => {
  fc.assert(
    fc.property(format, filler(), filler(), filler(), filler(), (saved: any, before, inner, after, replacement) => {
      // The é makes every encoding tell itself apart, and the brackets make the span unique.
      const [head, span] = [`é ${before}`, `<${inner}>`];
      const file = decodeText(encodeText(head + span + after, saved));
      const edited: any = applyEdit(file.text, lf(span), replacement);
      const bytes = Buffer.from(encodeText(edited.text, file));

      const [start, end] = [encodeText(head, saved), encodeText(after, { ...saved, bom: false })];
      expect(bytes.subarray(0, start.length)).toEqual(Buffer.from(start));
      expect(bytes.subarray(bytes.length - end.length)).toEqual(Buffer.from(end));
      expect(lf(edited.text.slice(head.length, edited.text.length - after.length))).toBe(lf(replacement));
    }),
    { numRuns: 1000 },
  );
});

test('a loosely matched edit changes only the word that the model changed', () => {
  const line = fc.record({
    depth: fc.nat(3),
    gap: fc.constantFrom(' ', '  ', '\t', '\u00a0'),
    quote: fc.constantFrom("'", '’'),
    trailing: fc.constantFrom('', ' ', '\t '),
    end: fc.constantFrom('\n', '\r\n'),
  });
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 8 }), fc.nat(), (lines, pick) => {
      const onDisk = lines.map((l, i) => `${'\t'.repeat(l.depth)}it${l.quote}s${l.gap}w${i};${l.trailing}${l.end}`);
      const text = `first\r\n${onDisk.join('')}last`;
      const typed = lines.map((l, i) => `${'    '.repeat(l.depth)}it's w${i};`).join('\n');
      const word = `w${pick % lines.length};`;
      expect(applyEdit(text, typed, typed.replace(word, 'NEW;'))).toMatchObject({ text: text.replace(word, 'NEW;') });
    }),
    { numRuns: 500 },
  );
});

test('a new line lands at its depth, however the model indents and whether or not it indents the first line', () => {
  const units = fc.constantFrom(['\t', '    '], ['    ', '\t'], ['    ', '    '], ['  ', '  ']);
  const depths = fc.array(fc.nat(3), { minLength: 2, maxLength: 5 });
  let applied = 0;
  fc.assert(
    fc.property(units, depths, fc.nat(4), fc.boolean(), ([inFile, typed], old, added, isTrimmed) => {
      const block = (all: number[], unit: string) => all.map((depth, i) => `${unit.repeat(depth)}w${i}`).join('\n');
      const quoted = (all: number[]) => (isTrimmed ? block(all, typed).trimStart() : block(all, typed));
      const spaced = (all: number[]) => block(all, inFile).replace('w0', 'w0 ');
      const edited: any = applyEdit(spaced(old), quoted(old), quoted([...old, added]));
      if (edited.problem) return;
      applied++;
      // Flush-left text shows no unit, so the model's own is kept.
      if (old.slice(isTrimmed ? 1 : 0).some(Boolean)) expect(edited.text).toBe(spaced([...old, added]));
    }),
    { numRuns: 1000 },
  );
  expect(applied).toBeGreaterThan(900);
});

test.each([
  ['LF text in a CRLF file', 'a\r\nb\r\nc\r\n', 'a\nb', 'a\nx\ny\nb', 'a\r\nx\r\ny\r\nb\r\nc\r\n'],
  ['mixed line ends', 'a\r\nb\nc\r\nd\n', 'a\nb\nc\nd', 'a\nb\nC\nd', 'a\r\nb\nC\r\nd\n'],
  ['a new line after the last of a CRLF file', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
  ['a deleted line', 'a\r\nb\r\nc\r\n', 'b\n', '', 'a\r\nc\r\n'],
  ['no final newline', 'one\ntwo', 'one', '1', '1\ntwo'],
  ['a final newline that only the model has', 'one\ntwo', 'two\n', '2\n', 'one\n2'],
  ['dollar patterns', 'x = 1\n', '1', "/a$'/ $& $$ $1", "x = /a$'/ $& $$ $1\n"],
  ['a quote made curly', "it's\n", "it's", 'it’s', 'it’s\n'],
  ['a quote made straight', 'it’s\n', 'it’s', "it's", "it's\n"],
  [
    'spaces for tabs, with a deeper new line',
    'f() {\n\tif (a) {\n\t\tb();\n\t}\n}\n',
    '    if (a) {\n        b();\n    }',
    '    if (a) {\n        if (c) {\n            b();\n        }\n    }',
    'f() {\n\tif (a) {\n\t\tif (c) {\n\t\t\tb();\n\t\t}\n\t}\n}\n',
  ],
  [
    'a block typed flush left',
    '    if a:\n      b\n',
    'if a:\n  b',
    'if a:\n  b\n  c\nd',
    '    if a:\n      b\n      c\n    d\n',
  ],
  ['the last line, with an end that only the model has', 'one\ntwo', 'two\n', '', 'one\n'],
  ['lines that end in CR alone', 'a\rb\rc\r', 'a\nb', 'a\nx\nb', 'a\rx\rb\rc\r'],
  ['a stray byte, seen as U+FFFD', 'a \udc99 b\n', 'a \ufffd b', 'A \ufffd B', 'A \udc99 B\n'],
  ['two changes in a retyped line', 'log(“hi”);\n', 'log("hi");', 'error("bye");', 'error(“bye”);\n'],
  [
    'a quote that starts at the first word',
    'def f(x):\n    a = 0  \n    a += x\n',
    'a = 0\n    a += x',
    'a = 0\n    if x:\n        a += x\n\ndef g():\n    pass',
    'def f(x):\n    a = 0  \n    if x:\n        a += x\n\ndef g():\n    pass\n',
  ],
  ['the same in tabs, with a line put first', '\ta\n\tb\n', 'a\n  b', 'z\na\n  b\n    c', '\tz\n\ta\n\tb\n\t\tc\n'],
  [
    'retyped context lines',
    '// it’s  \nx = 1\ny = 2 \n',
    "// it's\nx = 1\ny = 2",
    "// it's\nx = 5\ny = 2",
    '// it’s  \nx = 5\ny = 2 \n',
  ],
])('%s', (_, before, oldText, newText, after) => {
  expect(applyEdit(before, oldText, newText)).toMatchObject({ text: after });
});

test.each([
  ['two matches', 'x\ny\nx\n', 'x', /more than once \(at lines 1, 3\)/],
  ['overlapping matches', 'aaa', 'aa', /more than once/],
  ['two loose matches', '\ta b\n\t\ta b\n', 'a  b', /more than once/],
  [
    'a miss',
    'one\nconst total = price * n;\nthree\n',
    'const total = cost * n;',
    /nearest text is:\n2\tconst total = price/,
  ],
  ['a miss in a huge file', '0,0\n'.repeat(200_000), '0,1', /too long.*Use search/],
  ['a miss in whitespace', '\tfoo(a); // why\n', '    foo(a);', /"\\tfoo\(a\); \/\/ why"\nbut old_text has " {4}foo/],
])('%s is refused, with what the model needs to try again', (_, text, oldText, problem) => {
  expect(applyEdit(text, oldText, 'new')).toEqual({ problem: expect.stringMatching(problem) });
});

test('a new line whose indentation cannot be worked out is refused, not guessed', () => {
  const edited = applyEdit('if a:\n\tb\n', 'if a:\nb', 'if a:\nb\nc');
  expect(edited).toEqual({ problem: expect.stringContaining('indented differently') });
});
