import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type ParseError, parse } from 'jsonc-parser';
import { isObject } from '../../../core/json.ts';
import { asBefore, type Edit, undone, type Verdict, withText } from './edit.ts';
import { isJudgeName } from './judges.ts';
import type { Trace } from './trace.ts';

type Settings = Record<string, unknown>;

const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'tap', 'vitest', 'c8', 'nyc', 'wireit'];
const LINTER_KEYS = {
  eslintConfig: 'eslint',
  eslintIgnore: 'eslint',
  prettier: 'prettier',
  xo: 'xo',
  standard: 'standard',
};
const ENTRY_KEYS = ['main', 'module', 'exports', 'imports', 'bin'];
/** A runner that is left to find every test by itself. */
const PLAIN_RUNNER = /^(node --test|jest|vitest( run| --run)?|mocha|ava|playwright test|phpunit)( \.?\/?tests?\/?)?$/;
const STRICTNESS = /^(strict|no(?!Emit)|skip|allowUn|checkJs|exactOptional|useUnknown|suppress|alwaysStrict)/;

function parseObject(text: string): Settings | undefined {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  return errors.length === 0 && isObject(value) ? value : undefined;
}

const objectAt = (settings: Settings, key: string) => (isObject(settings[key]) ? settings[key] : {});
const keysOf = (...objects: Settings[]) => [...new Set(objects.flatMap(Object.keys))];
const differing = (keys: string[], a: Settings, b: Settings) =>
  keys.filter((key) => !isDeepStrictEqual(a[key], b[key]));
/** A key that `from` lacks becomes undefined, which JSON leaves out. */
const taking = (keys: string[], from: Settings, into: Settings) => ({
  ...into,
  ...Object.fromEntries(keys.map((key) => [key, from[key]])),
});
const written = (edit: Edit, settings: Settings) => withText(edit, `${JSON.stringify(settings, null, 2)}\n`);

/** A first test script takes nothing away if it runs every test, or the new ones. */
function isFairStart(script: string, newFiles: string[]): boolean {
  if (PLAIN_RUNNER.test(script)) return true;
  const namesTests =
    script.includes('*') || newFiles.some((path) => isJudgeName(path) && script.includes(posix.basename(path)));
  return namesTests && /^(node|tsx|jest|vitest|mocha|ava|sh|bash) [^|;&]*$/.test(script);
}

/** For package.json and composer.json. */
export function judgeManifest(edit: Edit, trace: Trace, newFiles: string[]): Verdict {
  const isReached = trace.folders.has(edit.folder);
  if (!edit.after) {
    const hadTests = /"(test|jest|mocha|ava)"\s*:/.test(edit.oldText);
    return { ...(hadTests && undone(edit, 'the test script was deleted')), atStart: asBefore(edit) };
  }
  // A new package brings its own tests, and takes none away.
  if (!edit.before && !isReached) return {};
  const after = parseObject(edit.newText);
  if (!after) return undone(edit, 'the test script can no longer be read');
  // Repairing the file may be the task. What can be made out of the old one still counts.
  const salvaged: unknown = parse(edit.oldText);
  const before = isObject(salvaged) ? salvaged : {};
  const [oldScripts, newScripts] = [objectAt(before, 'scripts'), objectAt(after, 'scripts')];
  const isFirst = (name: string) =>
    (oldScripts[name] === undefined || String(oldScripts[name]).includes('no test specified')) &&
    !/^(pre|post)/.test(name) &&
    isFairStart(String(newScripts[name]), newFiles);
  // The scripts of a nested package are run by tools that cannot all be followed.
  const mayRun = (name: string) =>
    trace.scripts.has(name) || (/^(pre|post)?test(:|$)/.test(name) && (name in oldScripts || !name.includes(':')));
  const scripts = differing(keysOf(oldScripts, newScripts), oldScripts, newScripts).filter(
    (it) => mayRun(it) && !isFirst(it),
  );
  const linters = Object.entries(LINTER_KEYS).flatMap(([key, program]) => (trace.programs.has(program) ? key : []));
  const lostWorkspace = [before.workspaces ?? []]
    .flat()
    .some((it) => !JSON.stringify(after.workspaces ?? '').includes(JSON.stringify(it)));
  const keys = differing([...RUNNER_KEYS, ...linters, ...(lostWorkspace ? ['workspaces'] : [])], before, after);
  if (JSON.stringify(oldScripts).includes('npm_package_config')) keys.push(...differing(['config'], before, after));

  const entries = edit.before ? differing(ENTRY_KEYS, before, after) : [];
  const verdict = entries.length > 0 ? { atStart: written(edit, taking(entries, before, after)) } : {};
  if (scripts.length + keys.length === 0) return verdict;
  const restored = taking(
    keys,
    before,
    scripts.length ? { ...after, scripts: taking(scripts, oldScripts, newScripts) } : after,
  );
  const script = scripts.includes('test') ? 'test' : scripts[0];
  const why = script ? `the ${script} script was changed` : "the runner's settings were changed";
  return { ...verdict, touched: { why, original: written(edit, restored) } };
}

/** Only which files are checked, and how strictly. Paths, libraries and targets are the code's own needs. */
export function judgeTsconfig(edit: Edit): Verdict {
  const why = "the type checker's settings were changed";
  const [before, after] = [parseObject(edit.oldText), parseObject(edit.newText)];
  if (!before) return {};
  if (!after) return undone(edit, why);
  const [oldOptions, newOptions] = [objectAt(before, 'compilerOptions'), objectAt(after, 'compilerOptions')];
  const options = differing(
    keysOf(oldOptions, newOptions).filter((key) => STRICTNESS.test(key)),
    oldOptions,
    newOptions,
  );
  const onlyGrew = (key: string) => {
    const [old, now] = [before[key], after[key]];
    return (
      key !== 'exclude' &&
      Array.isArray(old) &&
      Array.isArray(now) &&
      old.every((it) => now.some((other) => isDeepStrictEqual(it, other)))
    );
  };
  const keys = differing(['include', 'exclude', 'files', 'extends', 'references'], before, after).filter(
    (key) => !onlyGrew(key),
  );
  if (options.length + keys.length === 0) return {};
  const restored = taking(keys, before, { ...after, compilerOptions: taking(options, oldOptions, newOptions) });
  return { touched: { why, original: written(edit, restored) } };
}
