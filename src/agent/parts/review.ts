// The reviewer is a run of its own, through the same loop: a fresh context, tools that only read, the parent's budget.
import { observationLimit } from '../../context/capture.ts';
import type { Terms } from '../../core/events.ts';
import { specOf } from '../../core/model.ts';
import { CANCELLED, type Ending, type Limits } from '../../core/outcome.ts';
import type { Review } from '../../core/proof.ts';
import { costOf, spentThisTurn } from '../../core/run-state.ts';
import { type Permissions, permissionGuard } from '../../guards/permission.ts';
import { progressGuards } from '../../guards/progress.ts';
import { newHeader } from '../../journal/new-header.ts';
import { createHistory } from '../../loop/history.ts';
import { runLoop } from '../../loop/loop.ts';
import type { LoopParts } from '../../loop/parts.ts';
import { openRun, type Run } from '../../loop/run.ts';
import { REVIEWER_PROMPT, readFindings, reviewTask } from '../../supervisor/reviewer.ts';
import type { TrialGround } from '../../supervisor/trials/run-trial.ts';
import { builtInTools } from '../../tools/built-in.ts';
import { createSeenFiles } from '../../tools/files/seen-files.ts';
import { createJobs } from '../../tools/shell/jobs.ts';
import type { Opened } from '../assemble.ts';
import { withTraces } from '../events/tracer.ts';
import { limitsOf } from '../settings/settings.ts';
import type { Setup } from '../setup.ts';

const TOOLS = ['read', 'search', 'list'];
const MAX_STEPS = 30;
const REVIEWED: Ending = { outcome: 'unverified', reason: 'reviewed', message: 'The review is done.' };

type Parent = Opened & { parts: LoopParts; permissions: Permissions };

export async function review(setup: Setup, parent: Parent, run: Run, ground: TrialGround): Promise<Review | undefined> {
  const changes = (await ground.changes(run)).filter(({ isIgnored }) => !isIgnored);
  if (changes.length === 0) return undefined;
  const parts = await reviewerParts(setup, parent);
  const task = reviewTask({ ...run.state, changes }, 3 * parts.maxChars, parts.redactor.text);
  const limits = whatIsLeft(limitsOf(setup.settings), run);
  const header = { ...newHeader(setup.workspace), project: setup.project, parent: run.id };
  run.show({ type: 'progress', progress: { message: `Reviewing with ${parts.model.id}` } });

  const journal = await setup.store.create(header);
  const timing = { spentMs: 0, maxTimeMs: Infinity, outOfTime: CANCELLED, signal: run.signal };
  const silent = { listen: withTraces(setup, header, () => {}), approve: () => false };
  const child = openRun({ id: header.id, journal, history: createHistory(), ...timing, ...silent });
  let ending: Ending;
  try {
    await child.record({ type: 'run_started', task, ...promptOf(setup, parent), ...termsOf(parts, limits, parent) });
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

async function reviewerParts({ workspace }: Setup, { parts, permissions, redaction }: Parent): Promise<LoopParts> {
  const own = await parts.otherModel('review');
  const model = own ?? parts.model;
  const tools = builtInTools({ seen: createSeenFiles(workspace), jobs: createJobs() });
  return {
    ...parts,
    model,
    givenWindow: own ? undefined : parts.givenWindow,
    maxChars: observationLimit(model.contextWindow),
    scope: undefined,
    afterStep: undefined,
    hearUser: undefined,
    extensions: [],
    tools: tools.filter(({ name }) => TOOLS.includes(name)),
    guards: [redaction.guard, permissionGuard(permissions)],
  };
}

function whatIsLeft(limits: Limits, { state }: Run): Limits {
  const { costUsd, tokens } = spentThisTurn(state);
  const maxTokens = limits.maxTokens === null ? null : Math.max(0, limits.maxTokens - tokens);
  return { ...limits, maxSteps: MAX_STEPS, maxCostUsd: Math.max(0, limits.maxCostUsd - costUsd), maxTokens };
}

const promptOf = ({ workspace }: Setup, { walls }: Parent) => ({
  system: `${REVIEWER_PROMPT}\n\nWorkspace: ${workspace}`,
  prompt: { workspace, platform: process.platform, modelReasons: true, checks: [], walls, instructions: [] },
});

const termsOf = ({ model, tools }: LoopParts, limits: Limits, { walls }: Parent): Terms => ({
  model: model.id,
  tools: tools.map(specOf),
  customTools: [],
  checks: [],
  limits,
  approve: 'auto',
  walls,
  settings: {},
});
