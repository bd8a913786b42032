import { matches } from './edit.ts';

const TITLE = String.raw`(?:'((?:[^'\\\n]|\\.)*)'|"((?:[^"\\\n]|\\.)*)"|\x60([^\x60\n]*)\x60)`;
const JS_CALL = String.raw`(?:(?<![\w.$])(?:[xf]?it|x?test|specify|(?:t|Deno)\.test)|require\(['"](?:node:test|ava|tape)['"]\)(?:\.test|\.it)?)`;
const JS_MODIFIERS = String.raw`(?:\.(?:only|skip|todo|concurrent|serial|fails|failing|(?:each|for|skipIf|runIf)\([\s\S]{0,2000}?\))){0,3}`;

const PATTERNS: [RegExp, RegExp][] = [
  [/\.[cm]?[jt]sx?$/, new RegExp(`${JS_CALL}${JS_MODIFIERS}\\(\\s*${TITLE}\\s*,`, 'g')],
  [/_test\.go$/, /^func ((?:Test(?!Main\b)|Fuzz|Example)\w*)\(/gm],
  [/\.rs$/, /#\[(?:\w+::)?(?:test|rstest|test_case)\b[^{}]{0,500}?\bfn (\w+)/g],
  [
    /\.(java|kt|scala|groovy)$/,
    /@(?:Parameterized|Repeated)?Test\b[\s\S]{0,500}?\b(?:void|fun|def) (?:`([^`\n]+)`|(\w+))/g,
  ],
  [/\.(cs|fs|vb)$/, /\[(?:Fact|Theory|Test|TestCase|TestMethod)\b[^{}]{0,500}?\b(?:void|Task) (\w+)/g],
  [/\.(rb|exs)$/, new RegExp(`^[ \\t]*(?:def (test_\\w+)|(?:it|test|specify)[ (]${TITLE})`, 'gm')],
  [
    /\.php$/,
    new RegExp(
      `function (test\\w+)|(?:#\\[Test\\]|@test\\b)[^{}]{0,200}?function (\\w+)|^(?:it|test)\\(${TITLE}`,
      'gm',
    ),
  ],
  [
    /\.(c|cc|cpp|cxx)$/,
    /^(?:TEST(?:_[FP])?\(\w+, *(\w+)|TEST_CASE\("([^"\n]*)"|(?:static )?(?:void|int) (test_\w+)\()/gm,
  ],
  [/\.(bats|sh|bash)$/, /^(?:@test "([^"\n]*)"|(test_\w+) ?\(\))/gm],
];

/** The tests that a file defines. A name comes as often as it is defined. */
export function testNames(path: string, text: string): string[] {
  if (path.endsWith('.py')) return pythonNames(text);
  const pattern = PATTERNS.find(([language]) => language.test(path))?.[1];
  const code = withPlainCalls(text.replace(/^[ \t]*\/\/.*/gm, ''));
  return pattern ? matches(code, pattern).map((name) => name.replace(/\\(['"`\\])/g, '$1')) : [];
}

const RUNNER = `['"](?:node:test|ava|tape|vitest|bun:test)['"]`;
const ALIAS = new RegExp(
  String.raw`\b(\w+) *= *require\(${RUNNER}\)(?:\.(?:test|it))?(?![.(])|\bimport (\w+)(?:, *\{[^}]*\})? from ${RUNNER}|\b(?:test|it)(?: as |: *)(\w+)[^{}]{0,200}\} *(?:from |= *require\()${RUNNER}`,
  'g',
);

/** After `const t = require('node:test')`, a call of `t` is one of `test`. */
function withPlainCalls(code: string): string {
  const aliases = matches(code, ALIAS);
  const call = new RegExp(String.raw`(?<![\w.$])(?:${aliases.join('|')})(?:\.(?:test|it))?(?=[.(])`, 'g');
  return aliases.length > 0
    ? code.replace(call, (name, at) => (/['"`]/.test(code.charAt(at - 1)) ? name : 'test'))
    : code;
}

function pythonNames(text: string): string[] {
  let owner = '';
  return Array.from(text.matchAll(/^class (\w+)|^([ \t]*)(?:async )?def (\w+)/gm)).flatMap(([, type, indent, name]) => {
    if (!indent) owner = type ?? '';
    if (!name?.startsWith('test') || (indent && !owner)) return [];
    return owner ? `${owner}::${name}` : name;
  });
}

/** What is left of `names` when each of `others` takes away one of its kind. */
export function without(names: string[], others: string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of others) counts.set(name, (counts.get(name) ?? 0) + 1);
  return names.filter((name) => {
    const count = counts.get(name) ?? 0;
    counts.set(name, count - 1);
    return count <= 0;
  });
}

const SKIP_MARKS =
  /\.(skip|todo|only|fixme|fails|failing)\b|\b(skip|todo|only): *[^f\s]|\b[xf](it|test|describe)\b|\b(skip(if|If|Unless|Test)|xfail|expectedFailure)\b|\.Skip(f|Now)?\(|^\/\/ ?(go:build|\+build)|#\[(ignore|should_panic)|@(Disabled|Ignore)|\[Ignore|\bSkip *=|markTestSkipped|^[ \t]*(skip|pending)\b/gm;

export const gainsSkipMark = (before: string, after: string) =>
  matches(after, SKIP_MARKS).length > matches(before, SKIP_MARKS).length;
