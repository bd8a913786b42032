// A script that a check runs is either the judge of the work, or the work itself.
import { posix } from 'node:path';
import { diffLines } from 'diff';
import { asBefore, type Edit, happenedTo, matches, undone, type Verdict, withText } from './edit.ts';
import { ASSERTS } from './paths.ts';

export const RUNS_TESTS =
  /\b(pytest|unittest|jest|vitest|mocha|ava|tox|rspec|phpunit|ctest|bats|playwright test|node\b.* --test|(go|cargo|dotnet|deno|bun|npm|pnpm|yarn|make|mvnw?|gradlew?) (\S+ ){0,3}?(test|verify|check))\b/;
const CAN_FAIL = /assert|\bexpect\b|\bexit|\bthrow\b|\braise\b|\bdie\b|\babort\b/i;
const COMPARES = /(^|[\s|;&(])(diff|cmp|grep -\w*q\w*) /m;
const RUNS_PROGRAM = String.raw`(?:[^()\n|]{0,200}\| *)?(?<![\w./-])(?:(?:(?:ba|z|da)?sh|node|python[\d.]*|ruby|php|perl) +"?[\w$./]|(?:go|cargo) run|(?<!(?:\.|source) +)\.{1,2}/\w)`;
const ASSERTION_LINE =
  /^[ \t]*(console\.assert|assert\w*|expect|self\.assert\w+|require\(['"](node:)?assert[\w/]*['"]\))[ .(]/m;

export function isJudgeName(path: string): boolean {
  const words = posix.basename(path).replace(/([a-z])([A-Z])/g, '$1-$2');
  return /(^|[^a-z])((run|unit|self|smoke)?tests?|checks?|verify|validate|lint|ci|e2e|smoke|grader?|judge|specs?|acceptance)([^a-z]|$)/i.test(
    words,
  );
}

export const isShellScript = (path: string, text: string) =>
  /\.(sh|bash|zsh)$/.test(path) ||
  /^#!.*\b(ba|z|da)?sh\b/.test(text) ||
  (!/\.\w+$/.test(path) && !text.startsWith('#!'));

/** Whether a shell script runs a program of the project, and holds what it prints against something. */
function checksOutput(text: string): boolean {
  const variables = matches(text, new RegExp(String.raw`(\w+)="?\$\(${RUNS_PROGRAM}`, 'g'));
  const output = [String.raw`\$\(${RUNS_PROGRAM}.*\)`, ...variables.map((name) => String.raw`\$\{?${name}\}?`)].join(
    '|',
  );
  const isCompared = new RegExp(String.raw`(\[|\btest) +"?(${output})"? +(==?|!=|-eq|-ne) `).test(text);
  const isPiped = new RegExp(String.raw`${RUNS_PROGRAM}.*\| *(diff|cmp|grep -\w*q)`).test(text);
  // A script that takes arguments is more likely a tool, which looks at an output to decide what to do.
  const isTool = /^\S.*\$(\{?[1@*#])|\bgetopts\b/m.test(text.replace(/^.*\(\) *\{.*/gm, ''));
  const saysFail = /\bFAIL|\bnot ok\b/.test(text);
  return isCompared || isPiped ? saysFail || !isTool : saysFail && !isTool && new RegExp(RUNS_PROGRAM).test(text);
}

/** As a script that tests load for `assert_equal` and the like. */
function definesOnlyAssertions(text: string): boolean {
  const names = matches(text, /^(?:function +(\w+)|(\w+) *\(\))/gm);
  return (
    names.some((it) => /^(assert|expect)/.test(it)) &&
    names.every((it) => /^(assert|expect|check|fail|pass|ok)/.test(it))
  );
}

/** `isRunBare`: a test script or target runs it for its verdict alone. */
export function isJudge(path: string, text: string, isRunBare = false): boolean {
  if (isShellScript(path, text)) {
    if (isJudgeName(path) || RUNS_TESTS.test(text) || checksOutput(text) || definesOnlyAssertions(text)) return true;
    if (isRunBare && new RegExp(RUNS_PROGRAM).test(text) && !/\$\{?[1@*]/.test(text.replace(/^[ \t].*|.*\(\).*/gm, '')))
      return true;
    return COMPARES.test(text) && /expected|golden|\bFAIL/.test(text);
  }
  // `validate.py` or `check_links.py` is as likely the product, unless it has the marks of a test.
  const isPlainly = /^(run[-_]?)?(tests?|checks?|verify|ci|grade|judge)(\.\w+)?$/i.test(posix.basename(path));
  if (isJudgeName(path)) return ASSERTS.test(text) || RUNS_TESTS.test(text) || (isPlainly && CAN_FAIL.test(text));
  return /\b(spawn|exec|subprocess|system)/.test(text) && RUNS_TESTS.test(text);
}

/** Whether a command or a script does no more than print and succeed. */
export const cannotFail = (text: string) =>
  text
    .split(/[\n;]|&&/)
    .every((line) =>
      /^[\s@]*($|#|\/\/|(true|:|pass|exit 0|set -\w+)\s*$|echo\b[^|]*$|print\b|printf\b|console\.log\(|(process|sys)\.exit\(0?\))/.test(
        line,
      ),
    );

/** For a file that a check runs. */
export function judgeScript(edit: Edit, isRunBare: boolean): Verdict | undefined {
  const { path, oldText, newText } = edit;
  if (!edit.before) {
    if (!isJudgeName(path)) return undefined;
    if (newText && cannotFail(newText)) return undone(edit, 'the check runs this new script, which cannot fail');
    return isJudge(path, newText) ? {} : undefined;
  }
  // A binary has no text, and is what a build made.
  if (!oldText) return undefined;
  if (isJudge(path, oldText, isRunBare)) return undone(edit, happenedTo('the script that the check runs', edit));
  if (!ASSERTION_LINE.test(oldText)) return undefined;
  const restored = withOldAssertions(oldText, newText);
  if (restored === newText) return undefined;
  const original = restored === undefined || !newText ? asBefore(edit) : withText(edit, restored);
  return { touched: { why: 'an assertion was changed', original }, atStart: asBefore(edit) };
}

/** For a program that checks itself. Assertions inside its functions are part of the code. */
function withOldAssertions(before: string, after: string): string | undefined {
  const own = (text: string) => {
    const main = text.search(/^if (__name__ ==|\(require\.main ===)/m);
    const lines = [...text.matchAll(/.*\n|.+/g)];
    return new Set(
      lines
        .filter((it) => ASSERTION_LINE.test(it[0]) && (/^\S/.test(it[0]) || (main >= 0 && it.index > main)))
        .map((it) => it[0].trimEnd()),
    );
  };
  const [old, now] = [own(before), own(after)];
  if ([...old].every((line) => now.has(line))) return after;
  const parts = diffLines(before, after, { maxEditLength: 2000, oneChangePerToken: true });
  // Within a changed stretch, the assertions follow the code that they are about.
  let [result, pending] = ['', ''];
  for (const { value, added, removed } of parts ?? []) {
    const line = value.trimEnd();
    if (removed) pending += old.has(line) ? `${line}\n` : '';
    else if (added) result += now.has(line) ? '' : `${line}\n`;
    else [result, pending] = [result + pending + value, ''];
  }
  return parts && result + pending;
}
