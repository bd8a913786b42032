// Sorts the agent's changes into code, tests, and whatever runs the tests. Nothing is run to find out.
import type { ChangedFile, Override } from '../../core/versions.ts';
import {
  asBefore,
  type Edit,
  editOf,
  happenedTo,
  normalText,
  type ReadAtStart,
  undone,
  upFrom,
  type Verdict,
} from './changes/edit.ts';
import { createInstalledJudge } from './changes/installed.ts';
import { judgeScript } from './changes/judges.ts';
import { namedBySettings, withoutEnding } from './changes/named-files.ts';
import { isGenerated, isInstalled, type Role, roleOf, SCRIPT } from './changes/paths.ts';
import { prebuiltFolder } from './changes/prebuilt.ts';
import { roleIn } from './changes/roles.ts';
import { judgeRust } from './changes/rust.ts';
import { withDroppedModules } from './changes/rust-modules.ts';
import { judgeRustMoves } from './changes/rust-moves.ts';
import { judgeNewcomer, judgeSettings } from './changes/settings.ts';
import { type Context, judgeData, judgeSupport, judgeTest, lostNames } from './changes/test-files.ts';
import { traceChecks } from './changes/trace.ts';

export interface Survey {
  /** Changes that could make a check pass without the code being right. `original` undoes just that part. */
  touched: {
    path: string;
    why: string;
    original: Override;
    /** Putting the original back may not make it run, as with the tests of a Rust module that is no longer declared. */
    mayGoUnrun?: true;
  }[];
  /** Tests that the agent added, in new files or existing ones. `names` as the runner would print them, as far as can be told. */
  added: { path: string; names: string[] }[];
  /** Makes the starting code with the new tests: tests, their helpers and data, runner settings and dependencies stay. */
  codeAtStart: Override[];
  /** A folder of build output that a check runs without building it, and that the changes may feed. */
  prebuilt?: string;
}

export async function surveyTests(
  changes: readonly ChangedFile[],
  checks: readonly string[],
  readAtStart: ReadAtStart,
): Promise<Survey> {
  const survey: Survey = { touched: [], added: [], codeAtStart: [] };
  if (changes.length === 0) return survey;
  const read = remembering(readAtStart);
  const edits = changes.map(editOf);
  const own = edits.filter((edit) => !isInstalled(edit) && !isGenerated(edit));
  const trace = await traceChecks(checks, read);
  const byPath = new Map(edits.map((edit) => [edit.path, edit]));
  const readNow: ReadAtStart = async (path) => {
    const edit = byPath.get(path);
    return edit ? edit.after && edit.newText : read(path);
  };
  const roles = new Map<Edit, Role>();
  for (const edit of own) roles.set(edit, await roleIn(edit, trace, read, readNow));
  const tests = own.filter((edit) => roles.get(edit) === 'test');
  const context: Context = {
    trace,
    read,
    readNow,
    oldFolders: new Set(own.filter(({ before }) => before).flatMap(({ folder }) => upFrom(folder))),
    tests,
    lostNames: new Set(tests.flatMap(lostNames)),
    named: await namedBySettings(own, trace, read),
    newFiles: own.filter(({ before }) => !before).map(({ path }) => path),
  };
  const oldTestFolders = new Set(tests.filter(({ before }) => before).flatMap(({ folder }) => upFrom(folder)));
  const judgeInstalled = createInstalledJudge(edits);

  const rust = own.filter(({ name }) => name.endsWith('.rs'));
  const moves = judgeRustMoves(
    rust.filter((edit) => !roles.get(edit)),
    tests,
  );
  async function judgeOwn(edit: Edit): Promise<Verdict> {
    const verdict = moves.get(edit) ?? (await judge(edit, roles.get(edit) ?? roleOf(edit), context));
    return rust.includes(edit) && !roles.get(edit) ? withDroppedModules(edit, verdict, rust, readNow) : verdict;
  }

  for (const edit of edits) {
    let verdict: Verdict;
    if (isInstalled(edit)) verdict = judgeInstalled(edit);
    else if (oldTestFolders.has(edit.path)) verdict = undone(edit, 'this replaces a folder of tests');
    else verdict = await judgeOwn(edit).catch((error) => unreadable(edit, error));
    if (verdict.touched) survey.touched.push({ path: edit.path, ...verdict.touched });
    if (verdict.added) survey.added.push({ path: edit.path, names: verdict.added });
    if (verdict.atStart) survey.codeAtStart.push(verdict.atStart);
  }
  const prebuilt = await prebuiltFolder(own, trace, read);
  return prebuilt ? { ...survey, prebuilt } : survey;
}

async function judge(edit: Edit, role: Role, context: Context): Promise<Verdict> {
  // A check may run built scripts without building them. Other output is rebuilt once its sources change.
  if (isGenerated(edit)) return SCRIPT.test(edit.name) && !role ? { atStart: asBefore(edit) } : {};
  // A sample project among the fixtures is data through and through.
  if (role === 'data' && /(fixtures(__)?|test[-_]?data)\//.test(edit.path)) return judgeData(edit, context);
  const settings = (await judgeNewcomer(edit, context)) ?? (await judgeSettings(edit, context));
  if (settings) return settings;
  const script = context.trace.run.has(edit.path) ? judgeScript(edit, context.trace.bare.has(edit.path)) : undefined;
  if (role === 'test') return !edit.before && script?.touched ? script : judgeTest(edit, context);
  if (context.named.has(withoutEnding(edit.path)))
    return undone(edit, happenedTo('a file that the runner loads', edit));
  if (role === 'support' && !script?.touched) return judgeSupport(edit, context);
  if (script) return script;
  if (role === 'data') return judgeData(edit, context);
  return edit.name.endsWith('.rs') ? judgeRust(edit) : { atStart: asBefore(edit) };
}

/** A file nested too deeply for a parser's stack may hide anything. */
function unreadable(edit: Edit, error: unknown): Verdict {
  if (error instanceof RangeError) return undone(edit, 'this file is too deeply nested to read');
  throw error;
}

function remembering(read: ReadAtStart): ReadAtStart {
  const texts = new Map<string, Promise<string | undefined>>();
  return (path) => {
    const text = texts.get(path) ?? read(path).then((found) => found && normalText(found));
    texts.set(path, text);
    return text;
  };
}
