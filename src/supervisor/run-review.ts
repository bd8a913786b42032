// The reviewer is a run of its own, through the same loop: a fresh context, tools that only read, the parent's budget.
import type { LiveEvent, RunEvent, Terms, Walls } from '../core/events.ts';
import { specOf } from '../core/model.ts';
import { CANCELLED, type Ending, type Limits } from '../core/outcome.ts';
import type { Review } from '../core/proof.ts';
import { costOf, type RunState, spentThisTurn } from '../core/run-state.ts';
import type { RunHeader, Store } from '../core/store.ts';
import type { ChangedFile } from '../core/versions.ts';
import { progressGuards } from '../guards/progress.ts';
import { createHistory } from '../loop/history.ts';
import { runLoop } from '../loop/loop.ts';
import type { LoopParts } from '../loop/parts.ts';
import { openRun, type Run } from '../loop/run.ts';
import { REVIEWER_PROMPT, readFindings, reviewTask } from './reviewer.ts';

const MAX_STEPS = 30;
const REVIEWED: Ending = { outcome: 'unverified', reason: 'reviewed', message: 'The review is done.' };

interface Reviewer {
  header: RunHeader;
  store: Store;
  parts: LoopParts;
  walls: Walls;
  /** Those of the run under review. */
  limits: Limits;
  listen(event: RunEvent | LiveEvent, state: RunState): void;
}

export async function runReview(run: Run, changes: readonly ChangedFile[], reviewer: Reviewer): Promise<Review> {
  const { header, parts, listen } = reviewer;
  const task = reviewTask({ ...run.state, changes }, 3 * parts.maxChars, parts.redactor.text);
  const limits = whatIsLeft(reviewer.limits, run);
  run.show({ type: 'progress', progress: { message: `Reviewing with ${parts.model.id}` } });
  const journal = await reviewer.store.create(header);
  const timing = { spentMs: 0, maxTimeMs: Infinity, outOfTime: CANCELLED, signal: run.signal };
  const child = openRun({ id: header.id, journal, history: createHistory(), ...timing, listen, approve: () => false });
  let ending: Ending;
  try {
    await child.record({ type: 'run_started', task, ...promptOf(reviewer), ...termsOf(reviewer, limits) });
    const guards = [...progressGuards(limits, () => 0), ...parts.guards];
    ending = (await runLoop(child, { ...parts, guards })) ?? REVIEWED;
    await child.record({ type: 'run_finished', ending, changedFiles: [] });
  } finally {
    child.close();
    await journal.close();
  }

  const { answer, usage } = child.state;
  const found = ending === REVIEWED ? readFindings(answer) : ({ status: 'incomplete', text: ending.message } as const);
  const result = { runId: header.id, model: parts.model.id, ...found, spend: { usage, costUsd: costOf(child.state) } };
  await run.record({ type: 'review', review: result });
  if (found.status === 'incomplete' && !run.signal.aborted)
    await run.warnOnce(`The review did not finish. ${found.text}`);
  return result;
}

function whatIsLeft(limits: Limits, { state }: Run): Limits {
  const { costUsd, tokens } = spentThisTurn(state);
  const maxTokens = limits.maxTokens === null ? null : Math.max(0, limits.maxTokens - tokens);
  return { ...limits, maxSteps: MAX_STEPS, maxCostUsd: Math.max(0, limits.maxCostUsd - costUsd), maxTokens };
}

const promptOf = ({ header: { workspace }, walls }: Reviewer) => ({
  system: `${REVIEWER_PROMPT}\n\nWorkspace: ${workspace}`,
  prompt: { workspace, platform: process.platform, modelReasons: true, checks: [], walls, instructions: [] },
});

const termsOf = ({ parts: { model, tools }, walls }: Reviewer, limits: Limits): Terms => ({
  model: model.id,
  tools: tools.map(specOf),
  customTools: [],
  checks: [],
  limits,
  approve: 'auto',
  walls,
  settings: {},
});
