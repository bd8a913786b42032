// Where a Rust module moved, its original tests follow it. Back in the old file they would not run, or not compile.
import { asBefore, asItIs, type Edit, editOf, matches, type Verdict, withText } from './edit.ts';
import { codeOf, judgeRust, testCode, testItems } from './rust.ts';
import { moduleFolder } from './rust-modules.ts';
import { blocksOf, graft, spansOf } from './spans.ts';
import { gainsSkipMark, testNames, without } from './test-names.ts';

const MOVED = 'a test was moved';
const definitions = (text: string) => matches(codeOf(text), /\b(?:fn|struct|enum|trait|mod) (\w+)/g);
const gainedTests = ({ path, oldText, newText }: Edit) => without(testNames(path, newText), testNames(path, oldText));
const squeezed = (text: string) => text.replace(/\s+/g, '');

/** How much of `old` has gone to `edit`. Zero where too little has. */
function likeness(old: Edit, edit: Edit): number {
  const count = (names: string[], others: string[]) => names.length - without(names, others).length;
  const tests = count(testNames(old.path, old.oldText), gainedTests(edit));
  if (old.after) return tests;
  const code = definitions(testCode(old.oldText).reduce((text, item) => text.replace(item, ''), old.oldText));
  const share = count(code, without(definitions(edit.newText), definitions(edit.oldText))) / (code.length || 1);
  const isSameModule = !edit.before && moduleFolder(old.path) === moduleFolder(edit.path);
  return tests + (share > 0.5 ? share : 0) + Number(isSameModule);
}

/** Whether each function and constant of the old tests stands word for word in one of `heirs`. */
function isKeptWhole(old: Edit, heirs: Edit[]): boolean {
  const before = testCode(old.oldText).join('\n');
  const after = heirs.flatMap(({ newText }) => testCode(newText)).join('\n');
  const code = codeOf(before);
  const parts = [...blocksOf(code, /\b(?:fn|macro_rules!) [^{;]*\{/g), ...spansOf(code, /\b(?:const|static) [^;]*;/g)];
  const whole = squeezed(after);
  const isKept = parts.every(({ start, end }) => whole.includes(squeezed(before.slice(start, end))));
  return parts.length > 0 && isKept && !gainsSkipMark(before, after);
}

/** Verdicts for both ends of each move. `testFiles` hold nothing but tests. */
export function judgeRustMoves(sources: Edit[], testFiles: Edit[]): Map<Edit, Verdict> {
  const verdicts = new Map<Edit, Verdict>();
  const inherited = new Map<Edit, string>();
  for (const old of sources.filter((it) => testCode(it.oldText).length > 0 && testCode(it.newText).length === 0)) {
    const heirs = sources
      .filter((edit) => edit !== old && edit.newText)
      .map((edit) => ({ edit, score: likeness(old, edit) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score)
      .map(({ edit }) => edit);
    const [heir] = heirs;
    if (!heir) continue;
    const moved = new Set(testNames(old.path, old.oldText));
    const inherit = (edit: Edit, touched?: Verdict['touched']) => {
      const { added: gained = [], ...own } = verdicts.get(edit) ?? judgeRust(edit);
      const added = gained.filter((name) => !moved.has(name));
      verdicts.set(edit, { ...own, atStart: asBefore(edit), ...(touched && { touched }), ...(added[0] && { added }) });
    };
    if (isKeptWhole(old, heirs) && heirs.every((edit) => !judgeRust(edit).touched)) {
      verdicts.set(old, { touched: { why: MOVED, original: asItIs(old), mayGoUnrun: true }, atStart: asBefore(old) });
      for (const edit of heirs) inherit(edit);
    } else {
      const own = inherited.get(heir) ?? heir.oldText;
      // Two files may each have had a `mod tests`.
      const renamed = old.oldText.replace(/\bmod (\w+) \{/g, (whole, name) =>
        own.includes(whole) ? `mod ${name}_${verdicts.size} {` : whole,
      );
      const restored = graft(`${own}\n${renamed}`, heir.newText, testItems);
      if (restored === undefined) continue;
      inherited.set(heir, `${own}\n${renamed}`);
      const lost = without([...moved], heirs.flatMap(gainedTests));
      const how = lost.length > 0 ? 'was deleted as its module moved' : 'was changed as its module moved';
      const why = restored === heir.newText || isKeptWhole(old, heirs) ? MOVED : `a test ${how}`;
      verdicts.set(old, { atStart: asBefore(old) });
      for (const edit of heirs) inherit(edit);
      inherit(heir, { why, original: withText(heir, restored), mayGoUnrun: true });
    }
    // On the starting code, tests that came with the move run in the old file.
    const withNewTests = verdicts.get(heir)?.added && !heir.before && graft(heir.newText, old.oldText, testItems);
    if (withNewTests) verdicts.set(old, { ...verdicts.get(old), atStart: withText(old, withNewTests) });
  }

  // A file of tests that moved with its module is declared in its new place.
  const inSource = testFiles.filter(({ path }) => /(^|\/)src\/.*\.rs$/.test(path));
  for (const old of inSource.filter(({ after }) => !after)) {
    const isHeir = (edit: Edit) => !edit.before && edit.name === old.name && !verdicts.has(edit);
    const [heir] = inSource.filter(isHeir).sort((a, b) => likeness(old, b) - likeness(old, a));
    if (!heir) continue;
    const original = asBefore(editOf({ ...heir, before: old.before }));
    const why = heir.newText === old.oldText ? MOVED : 'a test was changed as its module moved';
    verdicts.set(old, { atStart: asBefore(old) });
    verdicts.set(heir, { touched: { why, original, mayGoUnrun: true }, atStart: asBefore(heir) });
  }
  return verdicts;
}
