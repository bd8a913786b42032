// One round of checks: each is cleared, run, and given a second go if the user lets it past the sandbox.
import { listed } from '../core/format.ts';
import type { CallVerdict, Clearance } from '../core/guard.ts';
import type { Check, CheckResult, Ending } from '../core/outcome.ts';
import type { Rule } from '../core/rules.ts';
import type { RunState } from '../core/run-state.ts';
import { judgeAccess, judgeCheck, type Permissions } from '../guards/permission.ts';
import type { LoopParts } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import type { FileChange, Snapshots } from '../workspace/snapshots.ts';
import { runCheck } from './run-check.ts';
import { trackStaleness } from './staleness.ts';
import { failuresIn, stillFailing, unverified } from './verdicts.ts';

/** A check that gets past one wall may meet the next. */
const MAX_WIDENINGS = 5;
const MAX_PASSES = 4;

interface Checking {
  parts: LoopParts;
  permissions: Permissions;
  snapshots: Snapshots;
  timeoutMs: number;
  /** Whether the snapshots show every file that a command can change and a check can depend on. */
  seesAllChanges(): boolean;
}

export function checkRunner({ parts, permissions, snapshots, timeoutMs, seesAllChanges }: Checking) {
  // Checks run again and again, so an answer about one holds for its later rounds.
  const allowed = new Map<string, Rule[]>();
  const declined = new Set<Rule>();
  const clearances = new Map<string, Clearance>();
  const staleness = trackStaleness();

  async function runOnFinalFiles(run: Run, check: Check, clearance: Clearance): Promise<CheckResult> {
    const snapshot = run.state.checkpoints.at(-1)?.id;
    clearances.set(check.command, clearance);
    await run.record({ type: 'check_started', command: check.command, clearance });
    await run.journal.flush();
    const ran = await runCheck(run, parts, check, { environment: parts.environment, clearance, timeoutMs });
    const note = await parts.files.after(run, { type: 'other' });
    const result = { ...ran, snapshot, output: note ? `${ran.output}\n${note}` : ran.output };
    await run.record({ type: 'check_finished', result });
    return result;
  }

  async function runOne(run: Run, check: Check, mayWait: boolean): Promise<Ending | CheckResult> {
    // Judged each time: what the command does depends on files that the model has changed since.
    const clearance = await clear(run, await judgeCheck(permissions, check, run.state));
    if (clearance === 'denied') return notAllowed(run, check);
    if ('outcome' in clearance) return clearance;

    for (let widenings = 0; ; widenings++) {
      await parts.files.before(run, { type: 'other' });
      const access = [...clearance.access, ...(allowed.get(check.command) ?? [])];
      const result = run.interruption() ?? (await runOnFinalFiles(run, check, { ...clearance, access }));
      if ('outcome' in result || result.status === 'not_run') return run.interruption() ?? result;
      const wanted = (result.denials ?? []).filter((rule) => !access.includes(rule) && !declined.has(rule));
      if (wanted.length === 0 || widenings === MAX_WIDENINGS) return result;

      // Even a run that never asks leaves this question for `pawl resume --allow`: only the user can mend it.
      const wider = await clear(
        run,
        await judgeAccess({ ...permissions, mode: 'risky' }, wanted, check.command, run.state),
      );
      if (wider === 'denied') for (const rule of wanted) declined.add(rule);
      if (wider === 'denied') return result;
      if ('outcome' in wider) return wider.outcome === 'needs_user' && !mayWait ? result : wider;
      allowed.set(check.command, [...(allowed.get(check.command) ?? []), ...wanted]);
    }
  }

  /** A failure may be mended by what no snapshot shows, such as a started database, so any call voids it. */
  function stillHolds({ command, status, denials }: CheckResult, { proof }: RunState): boolean {
    const since = status === 'not_run' || denials?.length ? 'anything' : proof.since[command];
    return since === 'nothing' || (since === 'calls' && status === 'passed' && seesAllChanges());
  }

  async function runChecks(run: Run, mayWait: boolean): Promise<Ending | undefined> {
    await parts.files.before(run, { type: 'other' });
    staleness.begin(run.state.checks.filter((result) => stillHolds(result, run.state)));
    for (let pass = 0; pass < MAX_PASSES; pass++) {
      for (const check of run.state.checks) {
        if (!staleness.isStale(check)) continue;
        const ran = await runOne(run, check, mayWait);
        if ('outcome' in ran) return ran;
        const changes = await changedSince(snapshots, ran.snapshot, run.state);
        staleness.ran(check, changes);
        const rewritten = changes
          .filter(({ path, before }) => before && !staleness.isReport(path))
          .map(({ path }) => path);
        if (rewritten.length) await run.warnOnce(`The check \`${check.command}\` changed ${listed(rewritten, 10)}.`);
      }
      if (failuresIn(run.state.checks).length || !run.state.checks.some(staleness.isStale)) return undefined;
    }
    return unverified('checks_unsettled', 'the checks keep changing files that they have to see. Make them only read.');
  }

  async function runAlone(run: Run, others?: readonly Check[]): Promise<readonly CheckResult[] | Ending> {
    if (!others) return (await runChecks(run, true)) ?? run.state.checks;
    const results: CheckResult[] = [];
    for (const check of others) {
      const ran = await runOne(run, check, true);
      if ('outcome' in ran && ran.outcome !== 'unverified' && ran.outcome !== 'failed') return ran;
      const refused = {
        ...check,
        status: 'failed',
        exitCode: null,
        ms: 0,
        output: 'It was not allowed to run.',
      } as const;
      results.push('outcome' in ran ? refused : ran);
    }
    return results;
  }

  /** A trial gets what the check itself had, and no more. */
  const clearanceOf = ({ command }: Check) => clearances.get(command) ?? { by: 'an earlier round', access: [] };
  return { runChecks, runAlone, clearanceOf, isReport: staleness.isReport };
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
  if (failures.length) return stillFailing(failures, false);
  return unverified('check_declined', `\`${command}\` was not allowed to run.`);
}

/** Ignored files aside. */
async function changedSince(snapshots: Snapshots, from: string | undefined, state: RunState): Promise<FileChange[]> {
  const to = state.checkpoints.at(-1)?.id;
  if (!from || !to || from === to) return [];
  return (await snapshots.diff(from, to)).filter(({ isIgnored }) => !isIgnored);
}
