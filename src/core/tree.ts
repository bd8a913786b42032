// A run's workers, and the operations of its workflow: what is recorded of them.
import type { Spend } from './events.ts';
import type { Question } from './guard.ts';
import type { Json } from './json.ts';
import type { ToolCall } from './messages.ts';
import type { Ending } from './outcome.ts';
import { usageSince } from './usage.ts';

export const FLOW_OPS = ['step', 'llm', 'agent', 'check', 'ask'] as const;
export type FlowOp = (typeof FLOW_OPS)[number];

/** In the journal of the run that the workflow belongs to. */
export type FlowEvent =
  /** Keys are unique from here to the next of these. It comes again, with `isResumed`, in each later process. */
  | { type: 'workflow_started'; name: string; task: string; sha256?: string; isResumed?: true; isStrategy?: true }
  /** After an `error`, a resume runs the operations in `retry` again. */
  | { type: 'workflow_finished'; answer: string; isStopped?: true; error?: string; retry?: string[] }
  /**
   * `key` is the whole path, and `parent` the key of the step around it. `input` is a hash.
   * A workflow's run has no replies of its own, so its steps are its operations. One that is taken up again keeps its step.
   * `notes` are the workflow's own files that have changed since the operation before; null for one that is not recorded.
   */
  | {
      type: 'flow_started';
      key: string;
      parent?: string;
      op: FlowOp;
      step: number;
      input: string;
      title: string;
      notes?: Record<string, string | null>;
    }
  /** The user's next message answers this. */
  | { type: 'flow_waiting'; key: string; question: string }
  | { type: 'flow_finished'; key: string; result?: Json; error?: string };

/** A worker is a run of its own. These are in the journal of every run above it, so the top one has the whole tree. */
export type WorkerEvent =
  /** It comes again for each further message, and after a resume. `heard` counts its messages before this task. `step` is that of its `key`. */
  | ({ type: 'worker_started'; task: string; heard?: number; step?: number } & Worker)
  /** Its own totals so far, without those of its workers. */
  | ({ type: 'worker_progress'; runId: string; wrote?: string[] } & Used)
  /** One that is paused goes on when the run above it does. */
  | ({ type: 'worker_finished'; runId: string; isPaused?: true } & Report);

/** The paths that the merge of a worker's worktree is about to write. It is in the parent's journal only. */
export type MergeEvent = { type: 'merge_started'; runId: string; step: number; paths: string[] };

export interface Worker {
  runId: string;
  /** The run that started it. */
  parent: string;
  /** Unique among its siblings, such as `code-2` or a workflow's key. */
  name: string;
  /** Such as `research`. A workflow's are `llm` and `agent`, unless it names another. */
  role: string;
  model: string;
  /** It writes in its parent's workspace, writes in a worktree of its own, or only reads. */
  place: 'shared' | 'worktree' | 'read-only';
  /** What it works for: the parent's call, or the workflow's key. */
  callId?: string;
  key?: string;
}

/** What a worker is at now. */
export type Doing =
  | { type: 'thinking' }
  | { type: 'call'; call: ToolCall }
  | { type: 'check'; command: string }
  | { type: 'retry'; message: string; inMs: number }
  /** The top run is about to put this question, which is about the worker's `call` if it has one. */
  | { type: 'asking'; question: Question; call?: ToolCall; workspace: string };

export interface Used {
  steps: number;
  spend: Spend;
}

/** From two totals of the same worker. */
export const usedSince = (now: Used, then: Used): Used => ({
  steps: now.steps - then.steps,
  spend: {
    usage: usageSince(now.spend.usage, then.spend.usage),
    costUsd: now.spend.costUsd && now.spend.costUsd - (then.spend.costUsd ?? 0),
  },
});

/** A name that tells a worker from those of other parents. */
export const nameUnder = (parent: string | undefined, name: string) => (parent ? `${parent}/${name}` : name);

export interface Report {
  ending: Ending;
  /** Its last words. */
  answer: string;
  changedFiles: string[];
  /** What its failing checks printed, and its last calls in a line each. */
  failures?: string;
  trace?: string[];
  /** The worktree that holds its changes, where those did not reach the parent's workspace. */
  leftIn?: string;
}

/** The plan strategy's question. By its key, so that the apps offer the plan for editing under a copy of it too. */
export const isPlanApproval = (key: string) => /^plan \d+\/approval [\d.]+$/.test(key);
