// Lint, type or quick test commands after each step that changed files. The model hears only what is new.
import { shapeText } from '../context/capture.ts';
import { PawlError } from '../core/errors.ts';
import { MIB } from '../core/format.ts';
import type { Clearance } from '../core/guard.ts';
import { type Check, type CheckResult, couldNotStart } from '../core/outcome.ts';
import type { RunState } from '../core/run-state.ts';
import { judgeCheck, type Permissions } from '../guards/permission.ts';
import { maxCharsOf } from '../loop/models.ts';
import type { Run } from '../loop/run.ts';
import { newFindings } from './findings.ts';
import { asRun, runCheck } from './run-check.ts';
import { compareFailures } from './tests/report.ts';
import { runTrial, startOf, type TrialGround } from './trials/run-trial.ts';
import { describeFailure } from './verdicts.ts';

/** These run after every edit. One that takes longer belongs among the checks. */
const LONGEST_MS = 120_000;

export function afterEditRunner(commands: readonly string[], given: TrialGround, permissions: Permissions) {
  const { parts } = given;
  // Findings are compared whole, and only the new ones are cut to size.
  const ground = { ...given, timeoutMs: Math.min(given.timeoutMs, LONGEST_MS), maxChars: MIB };
  /** Its first failure and its last, since it last passed. One error can hide another for a while. */
  const known = new Map<string, CheckResult[]>();
  const givenUp = new Set<string>();

  async function runNow(run: Run, check: Check, clearance: Clearance): Promise<CheckResult> {
    await parts.files.before(run, { type: 'other' });
    await run.record({ type: 'extra_check_started', purpose: 'after_edit', command: check.command, clearance });
    const result = await runCheck(run, parts, check, { ...ground, environment: parts.environment, clearance });
    const note = await parts.files.after(run, { type: 'other' });
    if (note) await run.record({ type: 'notice', about: 'news', text: note });
    const output = result.output.slice(-parts.maxChars).toWellFormed();
    await run.record({ type: 'extra_check_finished', purpose: 'after_edit', result: { ...result, output } });
    return result;
  }

  /** Asked for only once there is a failure to explain. Where it cannot be had, all counts as new. */
  async function resultAtStart(run: Run, check: Check, clearance: Clearance): Promise<CheckResult | undefined> {
    try {
      const changes = await ground.changes(run, run.state.proof.settledAt);
      return await runTrial(run, ground, check, clearance, startOf(changes));
    } catch (error) {
      if (error instanceof PawlError || run.signal.aborted) return undefined;
      throw error;
    }
  }

  async function giveUp(run: Run, command: string, why: string): Promise<void> {
    givenUp.add(command);
    await run.warnOnce(`${why}, so it no longer runs after edits. Mend --after-edit, or "afterEdit" in the settings.`);
  }

  async function runOne(run: Run, command: string) {
    const check: Check = { command, source: 'settings' };
    const verdict = await judgeCheck(permissions, check, run.state);
    if (verdict.type !== 'continue') return giveUp(run, command, `A rule holds back \`${command}\``);
    const clearance = verdict.clearance ?? { by: 'default', access: [] };
    const result = await runNow(run, check, clearance);
    if (result.status === 'timed_out' || couldNotStart(result)) return giveUp(run, command, describeFailure(result));
    if (result.status !== 'failed') return void known.set(command, []);

    const earlier = known.get(command) ?? [await resultAtStart(run, check, clearance)];
    const olds = earlier.filter((old): old is CheckResult => old?.status === 'failed');
    known.set(command, [...olds.slice(0, 1), result]);
    if (olds.some((old) => compareFailures(asRun(old), asRun(result)).isAllOld)) return;
    const outputs = olds.map(({ output }) => output);
    const printed = result.output || `${describeFailure(result)}.`;
    const findings = shapeText(newFindings(outputs, printed), run.journal.files, (await maxCharsOf(run, parts)) / 2);
    if (findings) await run.record({ type: 'notice', about: 'news', text: `New from \`${command}\`:\n${findings}` });
  }

  return async (run: Run): Promise<void> => {
    if (!hasJustChangedFiles(run.state)) return;
    for (const command of commands) if (!givenUp.has(command) && !run.signal.aborted) await runOne(run, command);
  };
}

function hasJustChangedFiles({ checkpoints, steps }: RunState): boolean {
  const first = checkpoints.findLastIndex(({ step }) => step < steps) + 1;
  return checkpoints
    .slice(first)
    .some(({ by, id }, index) => by === 'agent' && id !== checkpoints[first + index - 1]?.id);
}
