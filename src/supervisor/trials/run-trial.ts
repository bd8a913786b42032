// A check on other files than the final ones. The same files are tried only once.
import type { Environment } from '../../core/environment.ts';
import type { Clearance } from '../../core/guard.ts';
import type { Check } from '../../core/outcome.ts';
import type { Mark, Variant } from '../../core/proof.ts';
import type { RunState } from '../../core/run-state.ts';
import type { ChangedFile, FileVersion, Override } from '../../core/versions.ts';
import { sha256 } from '../../journal/blobs.ts';
import type { LoopParts } from '../../loop/parts.ts';
import type { Run } from '../../loop/run.ts';
import { runCheck } from '../run-check.ts';

export interface TrialGround {
  parts: LoopParts;
  timeoutMs: number;
  maxChars?: number;
  /** Shows the workspace with the overrides. Nothing done there reaches the user's files. */
  openTrial(overrides: readonly Override[], signal: AbortSignal): Promise<Environment>;
  /** What the run leaves different, with the content of both sides: since a moment, or else since its start. */
  changes(run: Run, since?: Mark): Promise<ChangedFile[]>;
}

/** The files that a trial sees. */
interface Variation {
  variant: Variant;
  changes: readonly ChangedFile[];
  overrides: readonly Override[];
}

export const startOf = (changes: readonly ChangedFile[]): Variation => ({
  variant: 'start',
  changes,
  overrides: changes.map(({ path, before }) => ({ path, version: before })),
});

export const hashOf = (version: FileVersion | undefined) =>
  version ? `${version.kind} ${version.mode} ${sha256(version.bytes)}` : 'none';

export async function runTrial(run: Run, ground: TrialGround, check: Check, clearance: Clearance, trial: Variation) {
  const { parts, timeoutMs, maxChars } = ground;
  const key = keyOf(run.state, check, trial);
  const known = run.state.proof.trials.find((earlier) => earlier.key === key);
  if (known) return known.result;

  const environment = await ground.openTrial(trial.overrides, run.signal);
  try {
    const purpose = trial.variant;
    await run.record({ type: 'extra_check_started', purpose, command: check.command, clearance });
    const result = await runCheck(run, parts, check, { environment, clearance, timeoutMs, maxChars });
    await run.record({
      type: 'extra_check_finished',
      purpose,
      result,
      key: result.status === 'not_run' ? undefined : key,
    });
    return result;
  } finally {
    await environment.close();
  }
}

/** A trial's files are those that the run was given, by the user's last edit, and how the trial differs from them. */
function keyOf({ checkpoints }: RunState, { command }: Check, { changes, overrides }: Variation): string {
  const given = checkpoints.findLast(({ by, id }, index) => by === 'outside' && id !== checkpoints[index - 1]?.id);
  const files = new Map(changes.map(({ path, after }) => [path, hashOf(after)]));
  for (const { path, version } of overrides) files.set(path, hashOf(version));
  for (const { path, before } of changes) if (files.get(path) === hashOf(before)) files.delete(path);
  return sha256(JSON.stringify([command, given?.id, [...files].sort()]));
}
