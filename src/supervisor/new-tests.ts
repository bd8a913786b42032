// What the tests that the agent added are worth: whether they fail without its code.
import type { CheckResult } from '../core/outcome.ts';
import { type Evidence, type Fate, MAX_NAMES, type Proof } from '../core/proof.ts';
import type { Inquiry } from './inquiry.ts';
import { asRun } from './run-check.ts';
import { fateOf } from './tests/report.ts';

type Tests = Inquiry['added'][number];

/** A file has one entry for each way in which its tests fared. */
export async function fatesOfNewTests(inquiry: Inquiry, checks: readonly CheckResult[]): Promise<Evidence['newTests']> {
  const { added, codeAtStart } = inquiry;
  const finished = checks.filter(({ status }) => status !== 'timed_out');
  const onOldCode = added.length ? await inquiry.tryWith('start_with_new_tests', codeAtStart, finished) : [];

  async function fateIn(results: CheckResult[], tests: Tests): Promise<Fate> {
    const fates: Fate[] = [];
    for (const result of results.filter(({ exitCode }) => exitCode !== null)) {
      const fate = fateOf(tests, asRun(result));
      const check = checks.find(({ command }) => command === result.command);
      // What the output does not name shows only against the same check without the new tests.
      const start = fate === 'unknown' && check && (await inquiry.atStart(check));
      fates.push(start ? fateOf(tests, asRun(result), asRun(start)) : fate);
    }
    return (['failed', 'passed'] as const).find((fate) => fates.includes(fate)) ?? 'unknown';
  }

  const entries: Evidence['newTests'] = [];
  for (const { path, names: all } of added) {
    for (const names of all.length ? all.slice(0, MAX_NAMES).map((name) => [name]) : [[]]) {
      const [before, after] = [await fateIn(onOldCode, { path, names }), await fateIn(finished, { path, names })];
      const alike = entries.find((entry) => entry.path === path && entry.before === before && entry.after === after);
      if (alike) alike.names.push(...names);
      else entries.push({ path, names, before, after });
    }
  }
  return entries;
}

/** The files of those that the agent added, saw fail under a check, and took out again. */
export function droppedTests({ added }: Inquiry, { failedNewTests }: Proof): string[] {
  const isGone = ({ path, names }: Tests) => {
    const file = added.find((other) => other.path === path);
    return !file || names.some((name) => !file.names.includes(name));
  };
  return [...new Set(failedNewTests.filter(isGone).map(({ path }) => path))];
}
