// One round of checks: each is cleared, run, and given a second go if the user lets it past the sandbox.
import type { CallVerdict, Clearance } from '../core/guard.ts';
import type { Check, Ending } from '../core/outcome.ts';
import type { Rule } from '../core/rules.ts';
import { judgeAccess, judgeCheck, type Permissions } from '../guards/permission.ts';
import type { LoopParts } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import type { Snapshots } from '../workspace/snapshots.ts';
import { runCheck } from './run-check.ts';
import type { Supervision } from './supervise.ts';
import { failuresIn, stillFailing, unverified } from './verdicts.ts';

/** A check that gets past one wall may meet the next. */
const MAX_WIDENINGS = 5;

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
    const { checks } = run.state;
    const ranOn: (string | undefined)[] = [];
    for (const check of checks) {
      const ending = await runOne(run, check, mayWait);
      if (ending) return ending;
      ranOn.push(run.state.checkpoints.at(-1)?.id);
    }
    if (failuresIn(run.state.checks).length) return undefined;
    // After a check such as `lint --fix`, those before it have not seen the final files.
    for (const [index, check] of checks.entries()) {
      const isStale = await wasRewritten(snapshots, ranOn[index], ranOn.at(-1));
      const ending = isStale ? await runOne(run, check, mayWait) : undefined;
      if (ending) return ending;
    }
    return undefined;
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

async function wasRewritten(snapshots: Snapshots, from: string | undefined, to: string | undefined) {
  if (!from || !to || from === to) return false;
  return (await snapshots.diff(from, to)).some(({ before, isIgnored }) => before && !isIgnored);
}
