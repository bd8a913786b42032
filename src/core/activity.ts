import { attemptOf, commandOf, type Surroundings } from './attempts.ts';
import { afterResult, afterStart, announced, type Breakers, refusing } from './breakers.ts';
import type { Changes } from './compaction.ts';
import type { EventOf, RunEvent } from './events.ts';
import { waitsOrProbes } from './job-notes.ts';
import type { ToolCall } from './messages.ts';

/** How many calls are remembered, and so the longest cycle that is seen. */
export const REMEMBERED_CALLS = 50;

/** More of one step's inner calls would push the earlier steps out of what is remembered. */
const INNER_ATTEMPTS = 4;

/** The action of the question that a person answers when a run is stuck. */
const KEEP_GOING = 'Keep going';

/** What the run has been doing lately, for the guards that look for a lack of progress. Its size is bounded. */
export interface Activity extends Surroundings {
  /** Those of the last reply, and of its programs. */
  readonly calls: readonly (ToolCall & { outer?: string })[];
  /** Whether the model has the `stop` tool. */
  readonly canStop: boolean;
  /** The last step with a call that was no exact repeat. */
  readonly variedAt: number;
  /** The last step with a call that was neither that, nor one that failed again on the same files. */
  readonly movedAt: number;
  /** The last step that learned something, looked at a running job, or fetched a hidden result again. */
  readonly usefulAt: number;
  /** The last step that looked at a running job, paused, or asked whether something is ready. */
  readonly waitedAt?: number;
  /** The step after which the model was told to wrap up, until a compaction cuts that. */
  readonly wrapUpAt?: number;
  /** The steps after which the model was told that it is spinning. */
  readonly warnedAt: readonly number[];
  readonly breakers: Breakers;
  /** Calls in a row that ended in a fault or at an open breaker. */
  readonly callsInVain: number;
  /** The most that one request of this turn took. */
  readonly dearest: { tokens: number; costUsd: number; ms: number };
}

const cleanSlate = (step: number) => ({
  recent: [],
  variedAt: step,
  movedAt: step,
  learnedAt: step,
  usefulAt: step,
  warnedAt: [],
  breakers: [],
  callsInVain: 0,
});

export const NO_ACTIVITY: Activity = {
  step: 0,
  files: '',
  canStop: true,
  created: [],
  calls: [],
  jobs: [],
  dearest: { tokens: 0, costUsd: 0, ms: 0 },
  ...cleanSlate(0),
};

const afresh = (activity: Activity): Activity => ({ ...activity, ...cleanSlate(activity.step) });

export function nextActivity(activity: Activity, event: RunEvent): Activity {
  const { step, breakers } = activity;
  switch (event.type) {
    case 'user_message':
    case 'run_forked':
      return { ...afresh(activity), dearest: NO_ACTIVITY.dearest };
    case 'run_finished':
      return afresh(activity);
    case 'model_changed':
      return event.role === 'stronger' ? afresh(activity) : activity;
    case 'approval':
      return event.answer === 'allowed' && event.question.action === KEEP_GOING ? afresh(activity) : activity;
    case 'run_started':
    case 'run_resumed':
      return { ...activity, canStop: event.tools?.some(({ name }) => name === 'stop') ?? activity.canStop };
    case 'compaction':
      return afterCompaction(activity, event);
    case 'reply':
      return { ...activity, step: event.step, calls: event.message.calls, dearest: dearestWith(activity, event) };
    case 'inner_call':
      return { ...activity, calls: [...activity.calls, { ...event.call, outer: event.outer }] };
    case 'checkpoint':
      return { ...activity, files: event.id };
    case 'write_started': {
      if (event.before !== null) return activity;
      const name = event.path.slice(event.path.lastIndexOf('/') + 1);
      return { ...activity, created: [...activity.created, name].slice(-REMEMBERED_CALLS) };
    }
    case 'call_started':
      return breakers.length
        ? { ...activity, breakers: afterStart(breakers, event.revised?.name ?? event.name, step) }
        : activity;
    case 'call_finished':
      return afterCall(activity, event);
    case 'notice':
      if (event.about === 'spinning') return { ...activity, warnedAt: [...activity.warnedAt, step] };
      if (event.about === 'wrap_up') return { ...activity, wrapUpAt: step };
      return event.about === 'broken_tool' ? { ...activity, breakers: announced(breakers) } : activity;
    default:
      return activity;
  }
}

const dearestWith = ({ dearest }: Activity, { usage, costUsd, ms }: EventOf<'reply'>) => ({
  tokens: Math.max(dearest.tokens, usage.input + usage.output),
  costUsd: Math.max(dearest.costUsd, costUsd ?? 0),
  ms: Math.max(dearest.ms, ms),
});

function afterCall(before: Activity, event: EventOf<'call_finished'>): Activity {
  const { step, files, recent } = before;
  const call = before.calls.find(({ id }) => id === event.callId);
  if (!call || event.status === 'skipped' || event.isUnknown) return before;

  // A broken tool is the breaker's business, and is not held against the model twice.
  const name = event.tool ?? event.name;
  const breakers = afterResult(before.breakers, { ...event, name }, step);
  const isInVain = event.isFault || (event.status === 'denied' && refusing(breakers, name, step));
  if (isInVain) return { ...before, breakers, callsInVain: before.callsInVain + 1 };

  const hasInnerCalls = before.calls.some(({ outer }) => outer === call.id);
  const activity = { ...before, breakers, callsInVain: hasInnerCalls ? before.callsInVain : 0 };
  if (event.jobState === 'printing' || event.jobState === 'quiet') {
    const progress = event.jobState === 'printing' && { variedAt: step, movedAt: step };
    return { ...activity, ...progress, waitedAt: step, usefulAt: step };
  }
  const attempt = attemptOf(call, event, activity);
  if (call.outer) {
    // A program is judged by what it prints, and may well read or poll again. Of its calls, only failures count too.
    const counted = recent.filter((a) => a.step === step);
    const isNew = counted.length < INNER_ATTEMPTS && counted.every((a) => a.call !== attempt.call);
    if (attempt.kind !== 'failure' || !isNew) return activity;
  }
  const alike = recent.filter(({ loose }) => loose === attempt.loose);
  const isKnown = alike.length > 0 && recent.some((a) => a.files === files);
  const isRepeat = attempt.times > 1;
  const isRefetch = !isRepeat && alike.at(-1)?.isHidden;
  const started = event.job === undefined ? undefined : { id: event.job, call: attempt.call };
  return {
    ...activity,
    recent: [...recent.slice(1 - REMEMBERED_CALLS), attempt],
    jobs: started ? [...before.jobs.slice(1 - REMEMBERED_CALLS), started] : before.jobs,
    variedAt: isRepeat ? before.variedAt : step,
    movedAt: isRepeat || attempt.failures > 1 ? before.movedAt : step,
    learnedAt: isKnown ? before.learnedAt : step,
    usefulAt: isKnown && !isRefetch ? before.usefulAt : step,
    waitedAt: !started && waitsOrProbes(commandOf(call)) ? step : before.waitedAt,
  };
}

function afterCompaction(activity: Activity, { stubs, cut }: Changes): Activity {
  const isCut = (step: number) => step < (cut?.keepFrom ?? 0);
  // A step's first message is the reply.
  const shortened = new Set(stubs.filter(({ index }) => index > 0).map(({ step }) => step));
  const { recent, wrapUpAt } = activity;
  return {
    ...activity,
    recent: recent.map((a) => (isCut(a.step) || shortened.has(a.step) ? { ...a, isHidden: true } : a)),
    wrapUpAt: wrapUpAt === undefined || isCut(wrapUpAt) ? undefined : wrapUpAt,
  };
}
