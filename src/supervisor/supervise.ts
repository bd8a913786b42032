// The outer loop. The model's "done" is a claim; the outcome comes from checks that run here, on the final files.
import { count } from '../core/format.ts';
import { type Ending, isSuccess } from '../core/outcome.ts';
import { runLoop } from '../loop/loop.ts';
import type { LoopParts } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import { judgeWork } from './judge-work.ts';
import { ownCheckQuestion } from './questions.ts';
import { openPlanNotice, reviewNotice, type SendBack, withWayOut } from './send-back.ts';
import type { Supervision } from './supervision.ts';
import { nothingToCheck, ownCheckOnly, PLAN_PROPOSED } from './verdicts.ts';

/** A reviewer can always find something. */
const MAX_REVIEW_ROUNDS = 2;

export async function supervise(run: Run, parts: LoopParts, supervision: Supervision): Promise<Ending> {
  while (true) {
    const stopped = await runLoop(run, parts);
    if (stopped?.outcome === 'stuck') {
      if (await supervision.escalate(run, stopped)) continue;
      return run.interruption() ?? stopped;
    }
    const verdict = stopped ?? (await judgeClaim(run, supervision));
    if ('outcome' in verdict) return verdict;
    await run.record({ type: 'notice', ...withWayOut(verdict, run.state) });
  }
}

async function judgeClaim(run: Run, supervision: Supervision): Promise<Ending | SendBack> {
  const { plan, told } = run.state;
  const isWork = !supervision.isPlanning && !supervision.onlyTalked?.(run);
  if (isWork && !told.open_plan && plan.some(({ status }) => status !== 'done')) return openPlanNotice(plan);
  const objection = await supervision.objection(run);
  if (objection) return { about: 'objection', text: objection };
  if (supervision.isPlanning) return PLAN_PROPOSED;
  if (supervision.onlyTalked?.(run)) return judgeTalk(run, supervision);

  const verdict = await judgeWork(run, supervision);
  // The reviewer sees only work that would otherwise stand, so it can add doubt and never take any away.
  if (!('outcome' in verdict) || !isSuccess(verdict)) return verdict;
  // A review that still stands has been answered, by leaving the files as they are.
  if (!run.state.proof.review) {
    const review = await supervision.review(run);
    if (review?.status === 'findings' && (told.review ?? 0) < MAX_REVIEW_ROUNDS) return reviewNotice(review);
  }
  return run.interruption() ?? withFindings(run, await weighOwnCheck(run, supervision, verdict));
}

/** Someone who asks a question wants neither a wait for the tests, nor the model sent back to work. */
async function judgeTalk(run: Run, supervision: Supervision): Promise<Ending> {
  const { hasUnjudgedChanges, checks } = run.state;
  const isOwed = hasUnjudgedChanges || checks.some(({ source, status }) => source === 'given' && status === 'not_run');
  return isOwed ? checkOnly(run, supervision) : nothingToCheck(checks);
}

/** The verdict on the files as they are, with nothing going back to the model. */
export async function checkOnly(run: Run, supervision: Supervision): Promise<Ending> {
  const verdict = await judgeWork(run, { ...supervision, mayHaveChangedFiles: async () => true }, false);
  return weighOwnCheck(run, supervision, verdict);
}

/** The same for a workflow that has returned. There is no model to send anything back to. */
export async function judgeResult(run: Run, supervision: Supervision): Promise<Ending> {
  const objection = await supervision.objection(run);
  if (objection) return { outcome: 'failed', reason: 'objection', message: objection };
  const verdict = await judgeWork(run, supervision, false);
  if (isSuccess(verdict) && !run.state.proof.review) await supervision.review(run);
  return run.interruption() ?? withFindings(run, verdict);
}

/** A check that the agent chose for itself counts only once the user has agreed to it. */
async function weighOwnCheck(run: Run, supervision: Supervision, ending: Ending): Promise<Ending> {
  const own = run.state.checks.find(({ source }) => source === 'agent');
  if (!own || ending.outcome !== 'verified') return ending;
  const answer = await supervision.ask(run, ownCheckQuestion(own));
  return answer === 'allowed' ? ending : (run.interruption() ?? ownCheckOnly(own));
}

function withFindings({ state: { proof, told } }: Run, ending: Ending): Ending {
  if (proof.review?.status !== 'findings') return ending;
  const note = `The reviewer's findings stand, after going back to the model ${count(told.review ?? 0, 'time')}.`;
  return { ...ending, message: `${ending.message} ${note}` };
}
