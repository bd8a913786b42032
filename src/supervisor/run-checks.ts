// One round of checks: each is cleared, run, and given a second go if the user lets it past the sandbox.
import type { CallVerdict, Clearance } from '../core/guard.ts';
import type { Check, Ending } from '../core/outcome.ts';
import type { Rule } from '../core/rules.ts';
import type { Checkpoint } from '../core/snapshot.ts';
import { judgeAccess, judgeCheck, type Permissions } from '../guards/permission.ts';
import type { LoopParts } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import type { Snapshots } from '../workspace/snapshots.ts';
import { runCheck } from './run-check.ts';
import { trackStaleness } from './staleness.ts';
import type { Supervision } from './supervise.ts';
import { failuresIn, stillFailing, unverified } from './verdicts.ts';

/** A check that gets past one wall may meet the next. */
const MAX_WIDENINGS = 5;
const MAX_PASSES = 4;

interface Checking {
  parts: LoopParts;
  permissions: Permissions;
  snapshots: Snapshots;
  timeoutMs: number;
}

export function checkRunner({ parts, permissions, snapshots, timeoutMs }: Checking): Supervision['runChecks'] {
  // Checks run again and again, so an answer about one holds for its later rounds.
  const allowed = new Map<string, Rule[]>();
  const declined = new Set<Rule>();

  async function runOne(run: Run, check: Check, mayWait: boolean): Promise<Ending | undefined> {
    // Judged each time: what the command does depends on files that the model has changed since.
    const clearance = await clear(run, await judgeCheck(permissions, check, run.state));
    if (clearance === 'denied') return notAllowed(run, check);
    if ('outcome' in clearance) return clearance;

    for (let widenings = 0; ; widenings++) {
      await parts.files.before(run, { type: 'other' });
      if (run.interruption()) return run.interruption();
      const access = [...clearance.access, ...(allowed.get(check.command) ?? [])];
      const { status, denials = [] } = await runCheck(run, parts, check, { ...clearance, access }, timeoutMs);
      if (status === 'not_run') return run.interruption();
      const wanted = denials.filter((rule) => !access.includes(rule) && !declined.has(rule));
      if (wanted.length === 0 || widenings === MAX_WIDENINGS) return undefined;

      // Even a run that never asks leaves this question for `pawl resume --allow`: only the user can mend it.
      const wider = await clear(
        run,
        await judgeAccess({ ...permissions, mode: 'risky' }, wanted, check.command, run.state),
      );
      if (wider === 'denied') return void wanted.map((rule) => declined.add(rule));
      if ('outcome' in wider) return wider.outcome === 'needs_user' && !mayWait ? undefined : wider;
      allowed.set(check.command, [...(allowed.get(check.command) ?? []), ...wanted]);
    }
  }

  return async (run, mayWait) => {
    const staleness = trackStaleness();
    for (let pass = 0; pass < MAX_PASSES; pass++) {
      for (const check of run.state.checks) {
        if (!staleness.isStale(check)) continue;
        const from = run.state.checkpoints.length;
        const ending = await runOne(run, check, mayWait);
        if (ending) return ending;
        staleness.ran(check, await changedFrom(snapshots, run.state.checkpoints, from));
      }
      if (failuresIn(run.state.checks).length || !run.state.checks.some(staleness.isStale)) return undefined;
    }
    return unverified(
      'checks_unsettled',
      'the checks keep changing files that the others have to see. Make them only read.',
    );
  };
}

async function clear(run: Run, verdict: CallVerdict): Promise<Clearance | 'denied' | Ending> {
  if (verdict.type === 'continue') return verdict.clearance ?? { by: 'default', access: [] };
  if (verdict.type === 'refuse') {
    await run.warnOnce(`A check was held back. ${verdict.why}`);
    return 'denied';
  }
  const answer = run.interruption() ?? (await run.ask(verdict.question));
  return answer === 'allowed' ? { by: 'the user', access: verdict.access } : answer;
}

function notAllowed(run: Run, { command }: Check): Ending {
  const failures = failuresIn(run.state.checks);
  if (failures.length) return stillFailing(failures, 0);
  return unverified('check_declined', `\`${command}\` was not allowed to run.`);
}

/** The files that differ from how they were before the checkpoint at `index`, ignored ones aside. */
async function changedFrom(snapshots: Snapshots, history: readonly Checkpoint[], index: number): Promise<string[]> {
  const [from, to] = [history[Math.max(0, index - 1)], history.at(-1)];
  if (!from || !to || from.id === to.id) return [];
  return (await snapshots.diff(from.id, to.id)).filter(({ isIgnored }) => !isIgnored).map(({ path }) => path);
}
