import type { RunEvent, Spend } from './events.ts';
import type { CheckResult } from './outcome.ts';
import type { Grant } from './rules.ts';
import { addUsage, NO_USAGE, type Usage } from './usage.ts';

/** The running totals of a run. */
export interface RunState {
  /** Replies received. */
  readonly steps: number;
  /** Requests sent, retries included. */
  readonly requests: number;
  readonly usage: Usage;
  /** The cost of the requests whose price is known. */
  readonly knownCostUsd: number;
  readonly hasUnknownCost: boolean;
  /** The text of the last reply, if it made no calls. */
  readonly answer: string;
  /** The next reply continues the last. */
  readonly isPaused: boolean;
  /** The latest result of each check. */
  readonly checks: readonly CheckResult[];
  /** Absolute paths that the file tools wrote. */
  readonly written: readonly string[];
  /** Expired ones included. */
  readonly grants: readonly Grant[];
}

export const NEW_RUN: RunState = {
  steps: 0,
  requests: 0,
  usage: NO_USAGE,
  knownCostUsd: 0,
  hasUnknownCost: false,
  answer: '',
  isPaused: false,
  checks: [],
  written: [],
  grants: [],
};

const NOT_RUN = { status: 'not_run', exitCode: null, ms: 0, output: '' } as const;

export function nextState(state: RunState, event: RunEvent): RunState {
  switch (event.type) {
    case 'run_started':
      return { ...state, checks: event.checks.map((check) => ({ ...check, ...NOT_RUN })) };
    case 'request':
      return { ...state, requests: event.number };
    case 'reply':
      return {
        ...spend(state, event),
        steps: event.step,
        answer: event.message.calls.length ? '' : (state.isPaused ? state.answer : '') + event.message.text,
        isPaused: event.stop === 'paused',
      };
    case 'request_failed':
      return event.spend ? spend(state, event.spend) : state;
    case 'call_finished': {
      const path = event.wrote?.path;
      return path && !state.written.includes(path) ? { ...state, written: [...state.written, path] } : state;
    }
    case 'check_finished': {
      const { result } = event;
      return { ...state, checks: state.checks.map((check) => (check.command === result.command ? result : check)) };
    }
    default:
      return state;
  }
}

function spend(state: RunState, { usage, costUsd }: Spend): RunState {
  return {
    ...state,
    usage: addUsage(state.usage, usage),
    knownCostUsd: state.knownCostUsd + (costUsd ?? 0),
    hasUnknownCost: state.hasUnknownCost || costUsd === null,
  };
}

/** Null unless every request's price is known. */
export const costOf = (state: RunState) => (state.hasUnknownCost ? null : state.knownCostUsd);
