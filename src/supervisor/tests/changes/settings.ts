// Whatever runs the tests: the files of runners, linters and builds.
import { posix } from 'node:path';
import { judgeBuildFile } from './build-files.ts';
import { asBefore, type Edit, happenedTo, undone, upFrom, type Verdict } from './edit.ts';
import { judgeManifest, judgeTsconfig } from './json-settings.ts';
import { MAKEFILES } from './makefile.ts';
import { DEPENDENCY_LIST, isRunnerFile, LINTER_FILES, SHADOWS_RUNNER } from './paths.ts';
import { type Context, onlyGainsFixtures } from './test-files.ts';

/** A new file that changes what the checks do just by being there. */
export async function judgeNewcomer(edit: Edit, { trace, read }: Context): Promise<Verdict | undefined> {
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

export async function judgeSettings(edit: Edit, context: Context): Promise<Verdict | undefined> {
  const { name } = edit;
  const { trace, newFiles } = context;
  const { programs } = trace;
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
  if (/^(package|composer)\.json$/.test(name)) return judgeManifest(edit, trace, newFiles);
  if (/^[tj]sconfig.*\.json$/.test(name))
    return ['tsc', 'vue-tsc', 'tsgo'].some((it) => programs.has(it)) ? judgeTsconfig(edit) : {};
  if (DEPENDENCY_LIST.test(name) || /^(\.babelrc|babel\.config\.\w+)$/.test(name))
    return edit.after ? {} : { atStart: asBefore(edit) };
  return judgeBuildFile(edit, trace, newFiles);
}
