import { asBefore, type Edit, isText, matches, type Verdict, withText } from './edit.ts';
import { afterClosing, blanked, graft, type Span, spansOf } from './spans.ts';
import { canSwayOthers } from './sway.ts';
import { gainsSkipMark, testNames, without } from './test-names.ts';

const NOT_CODE =
  /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|\bb?r(#*)"[\s\S]*?(?:"\1|$)|"(?:[^"\\]+|\\[\s\S])*"?|'(?:[^'\\\n]|\\.[^'\n]{0,8})'/gu;
const TEST_ATTRIBUTE = /#\[\s*(?:(?:\w+::)?(?:test|rstest|test_case)\b|cfg\(\s*(?:all\((?:[^()]*,)?\s*)?test\b)/;

export const codeOf = (text: string) => blanked(text, NOT_CODE);

/** Each item that exists only for tests, with all its attributes. */
export function testItems(text: string): Span[] {
  const code = codeOf(text);
  const spans = spansOf(code, /#!\[(cfg)\(.*\)\]/g);
  const attribute = /#\[/g;
  for (let found = attribute.exec(code); found; found = attribute.exec(code)) {
    const start = found.index;
    let at = start;
    while (code.startsWith('#[', at)) {
      at = afterClosing(code, at + 1);
      while (/\s/.test(code.charAt(at))) at++;
    }
    attribute.lastIndex = at;
    if (!TEST_ATTRIBUTE.test(code.slice(start, at))) continue;
    const end = endOfItem(code, at);
    const id = /^[^{(;=]{0,200}/.exec(code.slice(at, end))?.[0].trim() ?? '';
    spans.push({ start, end, id, isMovable: start === 0 || code[start - 1] === '\n' });
    attribute.lastIndex = end;
  }
  return spans;
}

function endOfItem(code: string, start: number): number {
  // Fields, variants and arguments end in a comma, which in a signature ends nothing.
  const isItem =
    /^(pub\b(\([^)]*\))?\s*)?(mod|fn|use|impl|struct|enum|trait|type|const|static|async|unsafe|let)\b/.test(
      code.slice(start, start + 80),
    );
  for (let at = start; at < code.length; at++) {
    const mark = code.charAt(at);
    if (mark === ';' || (mark === ',' && !isItem)) return at + 1;
    if ('}])'.includes(mark)) return at;
    if (!'{[('.includes(mark)) continue;
    const end = afterClosing(code, at);
    if (mark === '{') return /[;,]/.test(code.charAt(end)) ? end + 1 : end;
    at = end - 1;
  }
  return code.length;
}

export const testCode = (text: string) => testItems(text).map(({ start, end }) => text.slice(start, end));

/** Whether `whole` has all of `part`, in order. */
const isSubsequence = (part: string[], whole: string[]) =>
  whole.reduce((found, word) => found + Number(word === part[found]), 0) === part.length;

/** A source file, which may hold tests beside its code. */
export function judgeRust(edit: Edit): Verdict {
  const { path, oldText, newText } = edit;
  const [before, after] = [testCode(oldText), testCode(newText)];
  if (before.join() === after.join()) return { atStart: asBefore(edit) };
  if (!edit.after || !isText(edit))
    return {
      touched: { why: 'a test was deleted', original: asBefore(edit), mayGoUnrun: true },
      atStart: asBefore(edit),
    };
  const [oldNames, newNames] = [testNames(path, before.join('\n')), testNames(path, after.join('\n'))];
  const added = without(newNames, oldNames);
  const withNewTests = edit.before && graft(newText, oldText, testItems);
  const verdict = { ...(added[0] && { added }), atStart: withNewTests ? withText(edit, withNewTests) : asBefore(edit) };
  // Tests of its own in a file that had none. Any other item could stand in for the real code while tests run.
  const isOrdinary = (item: string) => /\bmod \w+\s*[{;]|#\[(\w+::)?test\b/.test(item) && !canSwayOthers(path, item);
  if (before.length === 0 && (!edit.before || after.every(isOrdinary)) && !canSwayOthers(path, after.join()))
    return verdict;

  const restored = graft(oldText, newText, testItems);
  const original = restored === undefined ? asBefore(edit) : withText(edit, restored);
  const words = (items: string[]) => matches(items.join(' '), /\w+|\S/g);
  const onlyGains = added.length > 0 && isSubsequence(words(before), words(after));
  const kept = onlyGains ? 'tests were added to this file' : 'a test was changed';
  const lost = without(oldNames, newNames).length > 0 ? 'a test was deleted' : kept;
  const why = gainsSkipMark(before.join('\n'), after.join('\n')) ? 'a skip mark was added' : lost;
  return { ...verdict, touched: { why, original } };
}
