// Whatever runs the tests: the files of runners, linters and builds.
import { posix } from 'node:path';
import { judgeBuildFile } from './build-files.ts';
import { asBefore, type Edit, happenedTo, undone, upFrom, type Verdict } from './edit.ts';
import { judgeManifest, judgeTsconfig } from './json-settings.ts';
import { canBeSilenced, MAKEFILES } from './makefile.ts';
import { DEPENDENCY_LIST, isRunnerFile, LINTER_FILES, SHADOWS_RUNNER } from './paths.ts';
import { withFirstPytestSettings } from './pytest-settings.ts';
import { type Context, onlyGainsFixtures } from './test-files.ts';

/** A new file that changes what the checks do just by being there. */
export async function judgeNewcomer(edit: Edit, context: Context): Promise<Verdict | undefined> {
  if (edit.before) return undefined;
  const { trace, read } = context;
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
  for (const place of upFrom(folder).filter((it) => isTarget(it, context) && !context.oldFolders.has(it))) {
    const makefiles = await Promise.all(MAKEFILES.map((it) => context.readNow(posix.join(place, '..', it))));
    if (canBeSilenced(makefiles.find(Boolean) ?? '', posix.basename(place))) {
      return undone(
        edit,
        `its folder keeps make from running the target ${posix.basename(place)}, which is not .PHONY`,
      );
    }
  }
  return isTarget(path, context) && !edit.isIgnored && (edit.newText || edit.after?.bytes.length === 0)
    ? undone(edit, 'this new file keeps make from running the target')
    : undefined;
}

function isTarget(path: string, { trace }: Context): boolean {
  const name = posix.basename(path);
  return (
    trace.folders.has(posix.dirname(path)) && trace.makeTargets.has(name) && /^(tests?|check|verify|lint)$/.test(name)
  );
}

export async function judgeSettings(change: Edit, context: Context): Promise<Verdict | undefined> {
  const edit = await withFirstPytestSettings(change, context.read);
  if (edit !== change && edit.oldText === edit.newText) return {};
  const { name } = edit;
  const { trace, newFiles } = context;
  const { programs } = trace;
  if (isRunnerFile(edit)) {
    // An empty conftest.py only tells pytest where imports start.
    const isMarker = name === 'conftest.py' && edit.folder === '.' && !edit.before && edit.after?.bytes.length === 0;
    if (isMarker || (await onlyGainsFixtures(edit, context))) return {};
    return undone(
      edit,
      change.before ? happenedTo('a file that the runner loads', edit) : 'the runner loads this new file',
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
