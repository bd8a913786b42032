// What the three questions of an examination share: the changes, their survey, and a way to try a check.
import { messageOf, PawlError } from '../core/errors.ts';
import { listed } from '../core/format.ts';
import type { Clearance } from '../core/guard.ts';
import type { Check, CheckResult } from '../core/outcome.ts';
import type { Mark, Variant } from '../core/proof.ts';
import type { ChangedFile, Override } from '../core/versions.ts';
import type { Run } from '../loop/run.ts';
import { isProse } from './tests/changes/paths.ts';
import { type Survey, surveyTests } from './tests/survey.ts';
import { runTrial, startOf, type TrialGround } from './trials/run-trial.ts';

export interface Examining extends TrialGround {
  allowTestChanges: boolean;
  clearanceOf(check: Check): Clearance;
  /** Whether a check writes this file, to tell of its results. */
  isReport(path: string): boolean;
  /** A text file that the run has not changed. */
  readUnchanged(run: Run, path: string): Promise<string | undefined>;
  /** What the file tools wrote in the repository, but above the workspace, where no snapshot reaches. From its top. */
  writtenAbove(run: Run): string[];
}

export interface Surveyed extends Survey {
  changes: readonly ChangedFile[];
}

export interface Inquiry extends Surveyed {
  /** The same for the changes since another moment. */
  since(mark: Mark): Promise<Surveyed>;
  /** Gives the results that could be had. */
  tryWith(variant: Variant, overrides: readonly Override[], checks: readonly CheckResult[]): Promise<CheckResult[]>;
  atStart(check: CheckResult): Promise<CheckResult | undefined>;
  /** Why a trial could not be had. */
  obstacle(): string | undefined;
  /** Why the changes themselves are not all known. */
  blindSpot?: string;
}

export async function openInquiry(run: Run, world: Examining): Promise<Inquiry> {
  let obstacle: string | undefined;
  async function noteObstacle(error: unknown): Promise<undefined> {
    if (run.signal.aborted) return;
    if (!(error instanceof PawlError)) throw error;
    obstacle = messageOf(error);
    await run.warnOnce(`The checks could not be tried on other files than the final ones. ${obstacle}`);
  }

  async function since(mark: Mark | undefined): Promise<Surveyed> {
    const all = (await world.changes(run, mark).catch(noteObstacle)) ?? [];
    const changes = all.filter(({ path }) => !world.isReport(path));
    const byPath = new Map(changes.map((change) => [change.path, change]));
    async function readAtStart(path: string): Promise<string | undefined> {
      const change = byPath.get(path);
      return change ? change.before && Buffer.from(change.before.bytes).toString() : world.readUnchanged(run, path);
    }
    const commands = run.state.checks.map(({ command }) => command);
    return { changes, ...(await surveyTests(changes, commands, readAtStart)) };
  }

  const surveyed = await since(run.state.proof.settledAt);
  const { changes, prebuilt } = surveyed;
  const above = world.writtenAbove(run).filter((path) => !isProse(path));
  const blindSpot = above.length ? `The agent wrote above the workspace, to ${listed(above)}.` : obstacle;

  async function tryOne(variant: Variant, overrides: readonly Override[], check: CheckResult) {
    if (obstacle || run.signal.aborted) return undefined;
    if (overrides.length === 0 && !blindSpot) return check;
    const stale =
      prebuilt &&
      `They run ${prebuilt} without building it, so they would see the agent's build. Build it in the check.`;
    if (blindSpot || stale) return noteObstacle(new PawlError('environment', blindSpot || String(stale)));
    return runTrial(run, world, check, world.clearanceOf(check), { variant, changes, overrides }).catch(noteObstacle);
  }

  return {
    ...surveyed,
    since,
    blindSpot,
    obstacle: () => obstacle,
    atStart: (check) => tryOne('start', startOf(changes).overrides, check),
    async tryWith(variant, overrides, checks) {
      const results: (CheckResult | undefined)[] = [];
      for (const check of checks) results.push(await tryOne(variant, overrides, check));
      return results.filter((result) => result !== undefined);
    },
  };
}
