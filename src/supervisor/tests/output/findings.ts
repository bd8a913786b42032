/** What one format's reader finds in the whole output of a check, which may hold that of other programs too. */
export interface Findings {
  failed: string[];
  passed: string[];
  passedCount?: number;
  isComplete: boolean;
}

/** Answers nothing where the output is not in its format. */
export type Format = (text: string) => Findings | undefined;

/** In place of a test's name: the file or package failed before its tests could run. */
export const NOT_LOADED = '(failed to load)';
/** In place of a test's name: every test of the file, class or package. */
export const ALL_TESTS = '(all tests)';
export const SEPARATOR = ' > ';

/** A name goes from the outside in: file or package, suites, test. */
export const nameOf = (...steps: (string | undefined)[]) => steps.filter(Boolean).join(SEPARATOR);

/** The groups of each match. One that took no part is empty. */
export function* rows(text: string, pattern: RegExp): Generator<[string, string, string, string, string]> {
  for (const [, a = '', b = '', c = '', d = '', e = ''] of text.matchAll(pattern)) yield [a, b, c, d, e];
}

export const firsts = (text: string, pattern: RegExp) => Array.from(rows(text, pattern), ([first]) => first);
export const total = (text: string, pattern: RegExp) => firsts(text, pattern).reduce((sum, n) => sum + Number(n), 0);

/** A path that is still absolute depends on where the check ran, so only its last step is stable. */
export const stablePath = (path: string) => path.replace(/^(file:\/\/)?\/(.*\/)?|^\.\//, '');

/** Follows suites that are shown by indentation. */
export function createNesting() {
  let open: { indent: number; name: string }[] = [];
  const around = (indent: string) => open.filter((suite) => suite.indent < indent.length);
  return {
    enter(indent: string, name: string) {
      open = [...around(indent).slice(0, 20), { indent: indent.length, name }];
    },
    /** Closes what is open at this depth or deeper, and names the suites that are left. */
    leave(indent: string) {
      open = around(indent);
      return open.map(({ name }) => name);
    },
    isOpen: (indent: string, name: string) => open.some((it) => it.indent === indent.length && it.name === name),
  };
}
