import { matches } from './edit.ts';
import { isJudgeName, RUNS_TESTS } from './judges.ts';
import type { Span } from './spans.ts';

export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

interface Rule {
  targets: string[];
  prerequisites: string[];
  recipe: string;
  start: number;
  end: number;
}

const RULE = /^([^\s#:=][^\n#:=]*)::?(?![:=])((?:\\\n|.)*)((?:\n(?:(?:#.*)?\n){0,20}(?:\t| {2})(?:\\\n|.)*)*)/gm;
const ASSIGNMENT = /^(?:(?:export|override) +)*([\w.]+) *[:+?!]{0,2}=((?:\\\n|.)*)/gm;
const REFERENCE = /\$[({]([\w.]+)[)}:]/g;
/** These change what every recipe does. */
const GLOBAL =
  /^(SHELL|\.SHELLFLAGS|MAKEFLAGS|\.IGNORE|\.ONESHELL|\.DEFAULT_GOAL|PATH|PYTEST_\w+|GOFLAGS|NODE_OPTIONS)$/;
const BUILD_VARIABLE =
  /^(CC|CXX|LD|AR|\w*(C|CXX|CPP|LD)FLAGS|\w*LIBS?|(?!\w*TEST)\w*(SRCS?|SOURCES?|OBJS?|OBJECTS|HEADERS|HDRS|DEPS))$/i;
const SOURCE = /\.(c|cc|cpp|cxx|h|hpp|o|a|s|java|go|rs)$/;

const wordsOf = (text: string) => text.split(/(?:\s|\\\n)+/).filter(Boolean);

function rulesOf(text: string): Rule[] {
  return Array.from(text.matchAll(RULE), ({ 0: whole, 1: targets = '', 2: rest = '', 3: recipe = '', index }) => {
    const [prerequisites = '', ...inline] = rest.replace(/#.*/, '').split(';');
    const place = { start: index, end: index + whole.length };
    return {
      targets: wordsOf(targets),
      prerequisites: wordsOf(prerequisites),
      recipe: inline.join(';') + recipe,
      ...place,
    };
  });
}

/** Puts in the values of a makefile's variables, as far as plain assignments tell them. */
function expanderFor(text: string) {
  const values = new Map(Array.from(text.matchAll(ASSIGNMENT), ([, name, value = '']) => [name, value.trim()]));
  values.set('MAKE', 'make');
  return function expand(source: string, depth = 0): string {
    if (depth > 3 || source.length > 10_000) return source;
    return expand(
      source.replace(/\$[({]([\w.]+)[)}]/g, (_, name) => values.get(name) ?? ''),
      depth + 1,
    );
  };
}

/** The targets that making `goals` takes in, and their commands. */
export function traceMake(
  text: string,
  goals: string[],
): { targets: string[]; commands: string[]; testCommands: string[] } {
  const rules = rulesOf(text);
  const expand = expanderFor(text);
  const first = rules.flatMap((rule) => rule.targets).find((target) => !target.startsWith('.'));
  const targets = new Set(goals.length > 0 || !first ? goals : [first]);
  const [commands, testCommands] = [[], []] as [string[], string[]];
  for (const target of targets) {
    for (const rule of rules.filter((it) => it.targets.includes(target))) {
      for (const name of wordsOf(expand(rule.prerequisites.join(' ')))) targets.add(name);
      const lines = expand(rule.recipe).replaceAll('\\\n', ' ').split('\n');
      const recipe = lines.map((line) => line.replace(/^[\s@+-]+/, '').replaceAll('$$', '$')).filter(Boolean);
      commands.push(...recipe);
      if (isJudgeName(target)) testCommands.push(...recipe);
    }
  }
  return { targets: [...targets], commands, testCommands };
}

/** Whether a file or folder with the target's name can keep its recipe from running. */
export function canBeSilenced(text: string, target: string): boolean {
  const rulesFor = (name: string) => rulesOf(text).filter((rule) => rule.targets.includes(name));
  const phony = wordsOf(
    expanderFor(text)(
      rulesFor('.PHONY')
        .flatMap((rule) => rule.prerequisites)
        .join(' '),
    ),
  );
  const rules = rulesFor(target);
  const names = [target, ...rules.flatMap((rule) => rule.prerequisites)];
  return rules.some(({ recipe }) => recipe.trim()) && !names.some((name) => phony.includes(name));
}

/** Leaves out what only builds the product: its sources, and a compiler's flags. */
function meaningOf(text: string): string {
  const lines = text.replaceAll('\\\n', ' ').split('\n');
  const kept = lines.flatMap((line) => {
    const compiles = /\$[({](CC|CXX)\b|\b(cc|gcc|clang)\b|\b(g|c|clang)\+\+/.test(line);
    const isFlag = (word: string) => compiles && /^-([lLIWOgf]|std|pthread)/.test(word);
    const isSource = (word: string) => SOURCE.test(word) && !isJudgeName(word);
    return line.trim().startsWith('#')
      ? []
      : wordsOf(line.replaceAll(';', ' ; ')).filter((it) => !isFlag(it) && !isSource(it));
  });
  return kept.join(' ');
}

/** Finds the rules among `reached` that test, and the variables that they use. `versions` are the old text and the new. */
export function makeTestParts(reached: ReadonlySet<string>, versions: string[]): (text: string) => Span[] {
  const targets = new Set(
    versions.flatMap((text) => {
      const expand = expanderFor(text);
      return rulesOf(text).flatMap((rule) =>
        rule.targets.filter((it) => reached.has(it) && (isJudgeName(it) || RUNS_TESTS.test(expand(rule.recipe)))),
      );
    }),
  );
  // A target such as `all: build test` decides whether the tests run at all.
  for (const rule of rulesOf(versions[0] ?? '')) {
    if (!rule.prerequisites.some((name) => targets.has(name)) || rule.recipe.trim()) continue;
    for (const target of rule.targets) if (reached.has(target)) targets.add(target);
  }
  const testRules = (text: string) =>
    rulesOf(text).filter((it) => it.targets.some((name) => targets.has(name) || GLOBAL.test(name)));
  const [old = ''] = versions;
  const variablesIn = (text = '') => matches(text, REFERENCE).filter((name) => !BUILD_VARIABLE.test(name));
  const used = new Set(testRules(old).flatMap(({ start, end }) => variablesIn(old.slice(start, end))));
  for (const name of used) {
    for (const next of assignments(old, (it) => it === name).flatMap((it) => variablesIn(it[2]))) used.add(next);
  }
  return (text) =>
    [
      ...testRules(text).map(({ start, end, targets }) => ({ start, end, id: `${targets}:`, isMovable: true })),
      ...assignments(text, (name) => used.has(name) || GLOBAL.test(name)).map((it) => ({
        start: it.index,
        end: it.index + it[0].length,
        id: `${it[1]}=`,
        isMovable: true,
      })),
    ].map((span) => ({ ...span, meaning: meaningOf(text.slice(span.start, span.end)) }));
}

const assignments = (text: string, isWanted: (name: string) => boolean) =>
  Array.from(text.matchAll(ASSIGNMENT)).filter(([, name = '']) => isWanted(name));
