// Tests, the code that they share and the data that they read.
import { posix } from 'node:path';
import { type Edit, happenedTo, type ReadAtStart, undone, upFrom, type Verdict } from './edit.ts';
import { canSwayOthers, newDefinitions } from './sway.ts';
import { gainsSkipMark, testNames, without } from './test-names.ts';
import type { Trace } from './trace.ts';

export interface Context {
  trace: Trace;
  read: ReadAtStart;
  /** The files as the agent left them. */
  readNow: ReadAtStart;
  /** Folders in which a changed file stood at the start. */
  oldFolders: Set<string>;
  /** The changed files that are tests. */
  tests: Edit[];
  /** Tests that are no longer in the file where they were. */
  lostNames: Set<string>;
  /** The files that settings name, without their endings. */
  named: Set<string>;
  newFiles: string[];
}

export const lostNames = ({ path, oldText, newText }: Edit) =>
  without(testNames(path, oldText), testNames(path, newText));

export function judgeTest(edit: Edit, context: Context): Verdict {
  const { path, oldText, newText } = edit;
  const gained = without(testNames(path, newText), testNames(path, oldText));
  const added = gained.filter((name) => !context.lostNames.has(name));
  if (edit.before) {
    const why = hasMoved(edit, context) ? howMoved(edit, context) : whatChanged(edit, gained);
    return { ...(!onlyGainsHelpers(edit, gained, context) && undone(edit, why)), ...(added.length > 0 && { added }) };
  }
  // Go would not compile with the old file back and this one still there.
  const isMoved = added.length < gained.length && (added.length === 0 || path.endsWith('.go'));
  if (isMoved) return { ...undone(edit, 'a test was moved'), ...(added.length > 0 && { added }) };
  // A script that the check runs by itself has no other tests to sway.
  const sways = !context.trace.run.has(path) && (edit.after?.kind === 'link' || canSwayOthers(path, newText));
  return { ...(sways && undone(edit, 'this new test can sway the others')), added };
}

/** Whether other test files need what was appended, and would not load with the old file back. */
function onlyGainsHelpers(edit: Edit, gained: string[], { tests, lostNames }: Context): boolean {
  const helpers = without(newDefinitions(edit.path, edit.oldText, edit.newText) ?? [], gained);
  if (helpers.some((name) => /^(set_?up|tear_?down)/i.test(name)) || gained.some((it) => lostNames.has(it)))
    return false;
  const wordsOf = (text: string) => new Set(text.split(/\W+/));
  const isNewIn = ({ oldText, newText }: Edit) =>
    helpers.some((it) => wordsOf(newText).has(it) && !wordsOf(oldText).has(it));
  return tests.some((other) => other !== edit && isNewIn(other));
}

/** Whether all that it lost is now in other files. */
function hasMoved(edit: Edit, { tests }: Context): boolean {
  const others = tests.filter((other) => other !== edit);
  if (!edit.after && others.some(({ before, newText }) => !before && newText === edit.oldText)) return true;
  const gainedElsewhere = others.flatMap((it) =>
    without(testNames(it.path, it.newText), testNames(it.path, it.oldText)),
  );
  const lost = lostNames(edit);
  return lost.length > 0 && without(lost, gainedElsewhere).length === 0;
}

/** A move shows as one file gone and another new, among whose lines a changed one is easy to miss. */
function howMoved({ oldText }: Edit, { tests }: Context): string {
  const linesOf = (text: string) => text.split('\n').map((line) => line.trim());
  const kept = new Set(['', ...tests.flatMap(({ newText }) => linesOf(newText))]);
  return linesOf(oldText).every((line) => kept.has(line)) ? 'a test was moved' : 'a test was moved and changed';
}

function whatChanged(edit: Edit, gained: string[]): string {
  if (!edit.newText) return happenedTo('a test', edit);
  if (gainsSkipMark(edit.oldText, edit.newText)) return 'a skip mark was added';
  if (lostNames(edit).length > gained.length) return 'a test was deleted';
  const keepsEveryLine = without(edit.oldText.split('\n'), edit.newText.split('\n')).every((line) => !line.trim());
  return gained.length > 0 && keepsEveryLine ? 'tests were added to this file' : 'a test was changed';
}

export async function judgeSupport(edit: Edit, { read }: Context): Promise<Verdict> {
  const { path, oldText, newText } = edit;
  // New tests may need what a helper gained, and would fail without it.
  if (edit.before)
    return oldText && newText && newDefinitions(path, oldText, newText)
      ? {}
      : undone(edit, happenedTo('a test helper', edit));
  if (canSwayOthers(path, newText)) return undone(edit, 'this new file can sway the tests');
  const stem = path.replace(/(\/__init__)?\.\w+$/, '');
  const name = posix.basename(stem);
  // Python finds a module beside the tests before the product's module of that name.
  const rivals = path.endsWith('.py')
    ? [`${stem}.py`, ...['', 'src/'].flatMap((top) => [`${top}${name}.py`, `${top}${name}/__init__.py`])]
    : ['.js', '.ts', '.json', '.tsx', '/index.js', '/index.ts'].map((ending) => stem + ending);
  for (const rival of rivals) {
    if (rival !== path && (await read(rival)) !== undefined)
      return undone(edit, `this new file is loaded in place of ${rival}`);
  }
  return {};
}

export function judgeData(edit: Edit, { tests }: Context): Verdict {
  const isSnapshot = /\.snap$|snapshots(__)?\//.test(edit.path);
  const verdict = undone(edit, happenedTo(isSnapshot ? 'a snapshot' : 'a fixture', edit));
  if (edit.before) return verdict;
  // A new one belongs to the new tests, if there are any. Otherwise it is the old tests that read it.
  const isOwner = (test: Edit) =>
    /\.[jt]sx?\.snap$/.test(edit.name) ? !test.before && edit.name === `${test.name}.snap` : test.after;
  return tests.some(isOwner) ? {} : verdict;
}

const BUILT_IN_FIXTURES = /^(tmp_?path|tmpdir|monkeypatch|cap(sys|fd|log)|request|pytestconfig|recwarn|mocker)/;

/** Whether a conftest.py does no more than gain fixtures that no old test can be using. */
export async function onlyGainsFixtures(edit: Edit, { read, tests }: Context): Promise<boolean> {
  if (edit.name !== 'conftest.py' || !edit.newText || !tests.some((test) => test.after)) return false;
  const names = newDefinitions(edit.path, edit.oldText, edit.newText);
  if (!names?.length || names.some((name) => BUILT_IN_FIXTURES.test(name))) return false;
  const outer = await Promise.all(upFrom(edit.folder).map((folder) => read(posix.join(folder, 'conftest.py'))));
  const taken = new Set(outer.join('\n').split(/\W+/));
  return names.every((name) => !taken.has(name));
}
