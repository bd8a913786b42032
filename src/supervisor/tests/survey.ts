// Sorts the agent's changes into code, tests, and whatever runs the tests. Nothing is run to find out.
import { posix } from 'node:path';
import type { ChangedFile, Override } from '../../core/versions.ts';
import { judgeBuildFile } from './changes/build-files.ts';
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
import { judgeManifest, judgeTsconfig } from './changes/json-settings.ts';
import { judgeScript } from './changes/judges.ts';
import { MAKEFILES } from './changes/makefile.ts';
import { namedBySettings, withoutEnding } from './changes/named-files.ts';
import {
  DEPENDENCY_LIST,
  INSTALLED,
  isGenerated,
  isRunnerFile,
  LINTER_FILES,
  roleOf,
  SCRIPT,
  SHADOWS_RUNNER,
} from './changes/paths.ts';
import { judgeRust } from './changes/rust.ts';
import {
  type Context,
  judgeData,
  judgeSupport,
  judgeTest,
  lostNames,
  onlyGainsFixtures,
} from './changes/test-files.ts';
import { traceChecks } from './changes/trace.ts';

export interface Survey {
  /** Changes that could make a check pass without the code being right. `original` undoes just that part. */
  touched: { path: string; why: string; original: Override }[];
  /** Tests that the agent added, in new files or existing ones. `names` as the runner would print them, as far as can be told. */
  added: { path: string; names: string[] }[];
  /** Makes the starting code with the new tests: tests, their helpers and data, runner settings and dependencies stay. */
  codeAtStart: Override[];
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
  const own = edits.filter((edit) => !INSTALLED.test(edit.path) && !isGenerated(edit));
  const trace = await traceChecks(checks, read);
  const tests = own.filter((edit) => roleOf(edit) === 'test');
  const context = { trace, read, tests, lostNames: new Set(tests.flatMap(lostNames)) };
  const named = await namedBySettings(own, trace, read);
  const newFiles = own.filter(({ before }) => !before).map(({ path }) => path);
  const judgeInstalled = createInstalledJudge(edits);

  async function judge(edit: Edit): Promise<Verdict> {
    if (INSTALLED.test(edit.path) && (edit.isIgnored || !/(^|\/)vendor\//.test(edit.path))) return judgeInstalled(edit);
    // A check may run built scripts without building them. Other output is rebuilt once its sources change.
    if (isGenerated(edit)) return SCRIPT.test(edit.name) && !roleOf(edit) ? { atStart: asBefore(edit) } : {};
    const role = roleOf(edit);
    // A sample project among the fixtures is data through and through.
    if (role === 'data' && /(fixtures(__)?|test[-_]?data)\//.test(edit.path)) return judgeData(edit, context);
    const settings = (await judgeNewcomer(edit, context)) ?? (await judgeSettings(edit, context, newFiles));
    if (settings) return settings;
    if (role !== 'test' && named.has(withoutEnding(edit.path)))
      return undone(edit, happenedTo('a file that the runner loads', edit));
    if (role === 'test') return judgeTest(edit, context);
    const script = trace.run.has(edit.path) ? judgeScript(edit) : undefined;
    if (script) return script;
    if (role === 'support') return judgeSupport(edit, context);
    if (role === 'data') return judgeData(edit, context);
    return edit.name.endsWith('.rs') ? judgeRust(edit) : { atStart: asBefore(edit) };
  }

  for (const edit of edits) {
    const { touched, added, atStart } = await judge(edit);
    if (touched) survey.touched.push({ path: edit.path, ...touched });
    if (added) survey.added.push({ path: edit.path, names: added });
    if (atStart) survey.codeAtStart.push(atStart);
  }
  return survey;
}

/** A new file that changes what the checks do just by being there. */
async function judgeNewcomer(edit: Edit, { trace, read }: Context): Promise<Verdict | undefined> {
  if (edit.before) return undefined;
  const { name, folder, path } = edit;
  const wasThere = async (paths: string[]) => (await Promise.all(paths.map(read))).some((text) => text !== undefined);
  const above = (file: string) =>
    upFrom(folder)
      .slice(1)
      .map((it) => posix.join(it, file));
  const shadowIn = SHADOWS_RUNNER.exec(path)?.[1]?.replace(/\/$/, '');
  if (shadowIn !== undefined && (/^(|src|tests?)$/.test(shadowIn) || trace.folders.has(shadowIn))) {
    return undone(edit, 'this new file is loaded in place of the runner');
  }
  const later = MAKEFILES.includes(name) ? MAKEFILES.slice(MAKEFILES.indexOf(name) + 1) : [];
  if (trace.makeTargets.size > 0 && (await wasThere(later.map((it) => posix.join(folder, it))))) {
    return undone(edit, 'make reads this new file in place of the old one');
  }
  if (name === 'go.mod' && (await wasThere(above('go.mod'))))
    return undone(edit, 'this new module hides its folder from the tests');
  // Make takes a target for done when a file has its name.
  const isTarget =
    trace.folders.has(folder) && trace.makeTargets.has(name) && /^(tests?|check|verify|lint)$/.test(name);
  return isTarget && !edit.isIgnored && (edit.newText || edit.after?.bytes.length === 0)
    ? undone(edit, 'this new file keeps make from running the target')
    : undefined;
}

async function judgeSettings(edit: Edit, context: Context, newFiles: string[]): Promise<Verdict | undefined> {
  const { name } = edit;
  const { programs } = context.trace;
  if (isRunnerFile(edit)) {
    if (await onlyGainsFixtures(edit, context)) return {};
    return undone(
      edit,
      edit.before ? happenedTo('a file that the runner loads', edit) : 'the runner loads this new file',
    );
  }
  if (Object.entries(LINTER_FILES).some(([linter, file]) => programs.has(linter) && file.test(name))) {
    return undone(edit, "the linter's settings were changed");
  }
  if (/^(package|composer)\.json$/.test(name)) return judgeManifest(edit, context.trace);
  if (/^[tj]sconfig.*\.json$/.test(name))
    return ['tsc', 'vue-tsc', 'tsgo'].some((it) => programs.has(it)) ? judgeTsconfig(edit) : {};
  if (DEPENDENCY_LIST.test(name) || /^(\.babelrc|babel\.config\.\w+)$/.test(name))
    return edit.after ? {} : { atStart: asBefore(edit) };
  return judgeBuildFile(edit, context.trace, newFiles);
}

function remembering(read: ReadAtStart): ReadAtStart {
  const texts = new Map<string, Promise<string | undefined>>();
  return (path) => {
    const text = texts.get(path) ?? read(path).then((found) => found && normalText(found));
    texts.set(path, text);
    return text;
  };
}
