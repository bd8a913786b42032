// Which run a conversation is on, under which settings, and where it stands.

import type { RunEvent } from '../../core/events.ts';
import type { Said } from '../../core/messages.ts';
import { isVerdict } from '../../core/outcome.ts';
import { costOf, NEW_RUN, type RunState, spentThisTurn } from '../../core/run-state.ts';
import type { RunHeader, Store } from '../../core/store.ts';
import { isPlanApproval } from '../../core/tree.ts';
import { newHeader } from '../../journal/new-header.ts';
import { follow, newTrail, type Trail } from '../../loop/trail.ts';
import type { AgentOptions } from '../options.ts';
import { setUpAgain, termsOf } from '../set-up-again.ts';
import { limitsOf, providerOf, splitAddress } from '../settings/settings.ts';
import { checksFor, type Setup, setUp } from '../setup.ts';
import type { Change, ChatOptions, Status } from './chat.ts';
import { isUnpriced } from './chat-events.ts';

export interface Thread {
  readonly store: Store;
  /** What the user has given, at launch or since. */
  options: AgentOptions;
  isPlanning: boolean;
  header: RunHeader;
  /** These two follow the run, as it happens. */
  trail: Trail;
  state: RunState;
  context: Status['context'];
  /** Since the user last spoke. The run's state knows only whether there ever was one. */
  hasUnpricedRequest: boolean;
  /** Whether what the workflow last asked, if that is still open, is the plan strategy's "Run this plan?". */
  asksAboutPlan: boolean;
  /** The run that was rewound to its start. Its settings hold until this one has recorded them as its own. */
  replaces?: Pick<Thread, 'header' | 'trail'>;
  /** As last read. */
  setup: Setup;
  /** For the model, with the next message. */
  news: string[];
  waiting: { said: Said; as: 'steering' | 'follow_up' }[];
}

export function openThread({ isPlanning = false, ...given }: ChatOptions): Thread {
  const setup = setUp(given);
  const options = { ...given, cwd: setup.workspace };
  return { store: setup.store, options, isPlanning, waiting: [], ...unbegun(setup) };
}

export const unbegun = (setup: Setup) => ({
  header: newHeader(setup.workspace),
  trail: newTrail(),
  state: NEW_RUN,
  context: undefined,
  hasUnpricedRequest: false,
  asksAboutPlan: false,
  replaces: undefined,
  news: [],
  setup,
});

export const isStored = ({ trail }: Pick<Thread, 'trail'>) => trail.start !== undefined;

export function setUpFor(thread: Pick<Thread, 'options' | 'header' | 'trail' | 'replaces'>): Setup {
  const { options, replaces } = thread;
  if (isStored(thread)) return setUpAgain(options, thread);
  if (!replaces) return setUp(options);
  const setup = setUpAgain(options, replaces);
  if (setup.checkSource === 'given') return setup;
  // Recorded settings do not say who named a check, and a project's must not pass for the user's.
  const source = setup.lostTrust.includes('checks') ? 'project' : termsOf(replaces.trail).checks[0]?.source;
  return source === 'project' || source === 'given' ? { ...setup, checkSource: source } : setup;
}

export function keepUp(thread: Thread, event: RunEvent, state: RunState): void {
  follow(thread.trail, { ...event, at: new Date().toISOString() });
  thread.state = state;
  gauge(thread, event);
}

/** Follows what the status shows and the run's state does not hold. */
export function gauge(gauges: Pick<Thread, 'context' | 'hasUnpricedRequest' | 'asksAboutPlan'>, event: RunEvent): void {
  gauges.context = contextAfter(gauges.context, event);
  if (event.type === 'user_message' || event.type === 'run_forked') gauges.hasUnpricedRequest = false;
  else gauges.hasUnpricedRequest ||= isUnpriced(event);
  if (event.type === 'flow_waiting') gauges.asksAboutPlan = isPlanApproval(event.key);
  if (event.type === 'user_message') gauges.asksAboutPlan = false;
}

export const awaitsPlanApproval = ({ asksAboutPlan, trail }: Thread) =>
  asksAboutPlan && trail.ending?.reason === 'question';

function contextAfter(context: Status['context'], event: RunEvent): Status['context'] {
  if (event.type === 'reply') return event.context ?? context;
  return event.type === 'compaction' && context ? { ...context, tokens: event.tokensAfter } : context;
}

export function withChange({ options, setup }: Thread, { model: named, effort, mode, checks }: Change): AgentOptions {
  const changed = { ...options };
  if (named !== undefined) {
    const { model, baseUrl } = splitAddress(named);
    // What was given for one model does not pass to another.
    if (model !== setup.model) changed.effort = changed.contextWindow = changed.maxOutputTokens = undefined;
    const isSameProvider = providerOf({ model }) === providerOf(setup.settings);
    Object.assign(changed, { model, baseUrl: baseUrl ?? (isSameProvider ? options.baseUrl : undefined) });
  }
  return {
    ...changed,
    ...(effort && { effort }),
    ...(mode && mode !== 'plan' && { approve: mode }),
    ...(checks && { checks }),
  };
}

export function statusOf(thread: Thread, isBusy: boolean): Status {
  const { header, trail, state, setup } = thread;
  const { model, settings } = setup;
  const { ending, terms } = trail;
  // Outside plan mode, going on would take a proposed plan for the finished work.
  const isQuestion = ending?.reason === 'question' && !awaitsPlanApproval(thread);
  const wantsWords = isQuestion || (ending?.reason === 'plan_proposed' && !thread.isPlanning);
  const keepsChecks = isStored(thread) && setup.checkSource !== 'given';
  return {
    runId: header.id,
    isStored: isStored(thread),
    workspace: header.workspace,
    model: typeof model === 'object' ? model.id : model,
    mode: thread.isPlanning ? 'plan' : settings.approve,
    sandbox: terms ? { ...terms.walls } : { mode: settings.sandbox, network: settings.network },
    checks: keepsChecks ? state.checks.map(({ command, source }) => ({ command, source })) : checksFor(setup),
    limits: limitsOf(settings),
    context: thread.context,
    turnCostUsd: thread.hasUnpricedRequest ? null : spentThisTurn(state).costUsd,
    costUsd: costOf(state),
    isBusy,
    isUnfinished: !isBusy && isStored(thread) && !wantsWords && !(ending && isVerdict(ending)),
    waiting: [...thread.waiting],
  };
}
