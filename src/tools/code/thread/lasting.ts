// A script may not declare a `const`, `let` or `class` that an earlier one has. As `var`, it may, and they last as well.
import { type Pattern, type Program, parse } from 'acorn';

const TAKEN = ['tools', 'console'];
const NO_MODULES = 'There are no modules here: use the functions of `tools`.';
const ADVICE: [RegExp, string][] = [
  [/'import' and 'export'|'import\.meta'/, NO_MODULES],
  [/'return' outside/, 'Print the value with console.log.'],
];
/** Told only to write JavaScript, a model translates the Python that it meant for a file. */
const PYTHON_LINE = /^\s*((async )?def \w+\(|from [\w.]+ import |import [\w.]+( as \w+)?\s*(;|$)|class \w+(\(.*\))?:)/;
const FOR_PYTHON =
  "That is Python, and this tool runs JavaScript. To put Python in a file, pass it as a string: await tools.write({path: 'FILE', content: `CODE`})";

/** Each line stays where it was. */
export function withLastingNames(code: string): { code: string } | { problem: string } {
  let program: Program;
  try {
    program = parse(code, { ecmaVersion: 'latest', allowAwaitOutsideFunction: true });
  } catch (error) {
    return { problem: describe(error as SyntaxError, code) };
  }

  const pieces: string[] = [];
  let done = 0;
  function put(words: string, from: number, to = from): void {
    pieces.push(code.slice(done, from), words);
    done = to;
  }
  const names: string[] = [];
  for (const node of program.body) {
    if (node.type === 'FunctionDeclaration') names.push(node.id.name);
    if (node.type === 'ClassDeclaration') {
      names.push(node.id.name);
      put(`var ${node.id.name} = `, node.start);
      put(';', node.end);
    }
    if (node.type !== 'VariableDeclaration') continue;
    names.push(...node.declarations.flatMap(({ id }) => namesIn(id)));
    if (node.kind !== 'const' && node.kind !== 'let') continue;
    put('var', node.start, node.start + node.kind.length);
    // `var x` alone would keep the earlier value.
    for (const { init, end } of node.declarations) if (!init) put(' = void 0', end);
    // Without this, a next line that begins with a bracket would continue that value.
    put(';', node.end);
  }
  const taken = names.find((name) => TAKEN.includes(name));
  if (taken) return { problem: `\`${taken}\` is there already, so nothing ran. Do not declare it.` };
  return { code: pieces.join('') + code.slice(done) };
}

function namesIn(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern.name];
    case 'ObjectPattern':
      return pattern.properties.flatMap((part) => namesIn(part.type === 'Property' ? part.value : part));
    case 'ArrayPattern':
      return pattern.elements.flatMap(namesIn);
    case 'RestElement':
      return namesIn(pattern.argument);
    case 'AssignmentPattern':
      return namesIn(pattern.left);
    default:
      return [];
  }
}

function describe({ message, loc }: SyntaxError & { loc?: { line: number; column: number } }, code: string): string {
  const advice = PYTHON_LINE.test(code.split('\n')[(loc?.line ?? 0) - 1] ?? '')
    ? FOR_PYTHON
    : (ADVICE.find(([about]) => about.test(message))?.[1] ?? 'Write plain JavaScript, without types.');
  const place = loc ? `\n${placeIn(code, loc.line, loc.column)}` : '';
  return `SyntaxError: ${message.replace(/ \(\d+:\d+\)$/, '')}${place}\nNothing ran. ${advice}`;
}

export function placeIn(code: string, line: number, column = 0): string {
  const from = Math.max(0, column - 100);
  const quoted = code.split('\n')[line - 1]?.slice(from, from + 160) ?? '';
  return `  at line ${line}: ${quoted.trim()}`;
}
