import { attemptOf, commandOf, type Surroundings } from './attempts.ts';
import { afterResult, afterStart, announced, type Breakers, refusing } from './breakers.ts';
import type { EventOf, RunEvent } from './events.ts';
import { type ToolCall, textOf } from './messages.ts';

/** How many calls are remembered, and so the longest cycle that is seen. */
export const REMEMBERED_CALLS = 50;

/** The action of the question that a person answers when a run is stuck. */
const KEEP_GOING = 'Keep going';

/** What the run has been doing lately, for the guards that look for a lack of progress. Its size is bounded. */
export interface Activity extends Surroundings {
  /** Those of the last reply. */
  readonly calls: readonly ToolCall[];
  /** Those not known to have ended. */
  readonly jobs: readonly number[];
  /** The last step with a call that was no exact repeat. */
  readonly variedAt: number;
  /** The last step that brought a result or a state of the files not seen before. */
  readonly learnedAt: number;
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
  learnedAt: step,
  warnedAt: [],
  breakers: [],
  callsInVain: 0,
});

export const NO_ACTIVITY: Activity = {
  step: 0,
  files: '',
  waits: 0,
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
    // No job outlives its process, or runs beside a check.
    case 'run_resumed':
    case 'check_started':
      return { ...activity, jobs: [] };
    case 'reply':
      return { ...activity, step: event.step, calls: event.message.calls, dearest: dearestWith(activity, event) };
    case 'checkpoint':
      return { ...activity, files: event.id };
    case 'write_started': {
      if (event.before !== null) return activity;
      const name = event.path.slice(event.path.lastIndexOf('/') + 1);
      return { ...activity, created: [...activity.created, name].slice(-REMEMBERED_CALLS) };
    }
    case 'call_started':
      return breakers.length ? { ...activity, breakers: afterStart(breakers, event.name, step) } : activity;
    case 'call_finished':
      return afterCall(activity, event);
    case 'notice':
      if (event.about === 'spinning') return { ...activity, warnedAt: [...activity.warnedAt, step] };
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
  const breakers = afterResult(before.breakers, event, step);
  const isInVain = event.isFault || (event.status === 'denied' && refusing(breakers, event.name, step));
  if (isInVain) return { ...before, breakers, callsInVain: before.callsInVain + 1 };

  const activity = { ...before, breakers, callsInVain: 0, jobs: jobsAfter(before.jobs, event) };
  if (isWaiting(call, event, activity.jobs)) {
    return { ...activity, waits: activity.waits + 1, variedAt: step, learnedAt: step };
  }
  const attempt = attemptOf(call, event, activity);
  const isKnown = recent.some(({ result }) => result === attempt.result) && recent.some((a) => a.files === files);
  return {
    ...activity,
    recent: [...recent.slice(1 - REMEMBERED_CALLS), attempt],
    variedAt: attempt.times > 1 ? activity.variedAt : step,
    learnedAt: isKnown ? activity.learnedAt : step,
  };
}

/** How the `job` tool tells a job's state. */
const JOB_STATE = /^\[Job (\d+) \(.{0,101}?\) (is running|was stopped|has ended)/gms;

const jobStatesIn = ({ name, content }: EventOf<'call_finished'>) =>
  [...(name === 'job' ? textOf(content).matchAll(JOB_STATE) : [])].map(([, id, state]) => ({
    id: Number(id),
    isRunning: state === 'is running',
  }));

function jobsAfter(jobs: readonly number[], event: EventOf<'call_finished'>): readonly number[] {
  if (event.job !== undefined) return [...jobs, event.job].slice(-REMEMBERED_CALLS);
  const ended = jobStatesIn(event).filter(({ isRunning }) => !isRunning);
  return jobs.filter((job) => !ended.some(({ id }) => id === job));
}

function isWaiting(call: ToolCall, event: EventOf<'call_finished'>, jobs: readonly number[]): boolean {
  if (event.name === 'job') return event.status === 'ok' && jobStatesIn(event).some(({ isRunning }) => isRunning);
  const hasRun = event.status === 'ok' || event.status === 'error';
  return jobs.length > 0 && hasRun && event.job === undefined && /\bsleep\s/.test(commandOf(call) ?? '');
}
