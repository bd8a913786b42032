import type { Compaction } from './compaction.ts';
import type { ApprovalMode, Clearance, Question } from './guard.ts';
import type { JsonObject } from './json.ts';
import type { AssistantMessage, Said, ToolCall } from './messages.ts';
import type { Delta, FailureKind, Progress, StopReason, ToolSpec } from './model.ts';
import type { Check, CheckResult, Ending, Limits } from './outcome.ts';
import type { Evidence, Review, Variant } from './proof.ts';
import type { Grant, Network, SandboxMode } from './rules.ts';
import type { Linked } from './snapshot.ts';
import type { Effect, ToolResult } from './tool.ts';
import type { Doing, FlowEvent, MergeEvent, WorkerEvent } from './tree.ts';
import type { Usage } from './usage.ts';

/** What the journal records. Everything else about a run is a fold over these. */
export type RunEvent =
  | ({ type: 'run_started'; task: string; images?: Said['images']; system: string; prompt: PromptParts } & Terms)
  /** `cutOffMs` is how long the call that a crash cut off had been running. */
  | ({ type: 'run_resumed'; cutOffMs?: number; errand?: Errand['type'] } & Terms)
  /** The events before this one were copied from another run. */
  | { type: 'run_forked'; from: string; step: number; fromWorkspace?: string }
  /** The same, in the same workspace. `spend` is what the turns that were left behind had cost. */
  | { type: 'run_branched'; from: string; spend: Spend }
  /** Steering renews the budgets, and is otherwise a part of the turn that it falls in. */
  | ({ type: 'user_message'; isSteering?: true } & Said)
  /** The harness speaks to the model. News is what it saw in the world; the rest follows from the record. */
  | { type: 'notice'; text: string; about?: Topic; staleFiles?: string[] }
  /** The harness speaks to the user. */
  | { type: 'warning'; message: string }
  /** A request's body: the first `keep` bytes of the one before, and then `add`, joined. */
  | { type: 'request'; number: number; step: number; sha256: string; keep: number; add: string[] }
  | ({ type: 'reply'; step: number; message: AssistantMessage; stop: StopReason; ms: number } & Spend & ContextUse)
  /** A request that is no part of the conversation. It is numbered with the others, and stored whole. */
  | { type: 'side_request'; number: number; purpose: 'summary'; model: string; body: string }
  /** It has `text` or a `failure`. */
  | { type: 'side_reply'; number: number; text?: string; failure?: string; spend?: Spend }
  | ({ type: 'compaction' } & Compaction)
  /** Another model takes over, until the user next speaks. `own` is the run's own again. */
  | { type: 'model_changed'; role: 'fallback' | 'stronger' | 'own'; model: string; why: string }
  | {
      type: 'request_failed';
      step: number;
      kind: FailureKind;
      message: string;
      retryInMs?: number;
      spend?: Spend;
      concession?: string;
    }
  /** The provider refused the images added since the last reply, so words take their place. */
  | { type: 'images_withdrawn'; reason: string }
  | {
      type: 'approval';
      question: Question;
      answer: 'allowed' | 'denied' | 'unanswered';
      grants?: Grant[];
      waitedMs?: number;
      /** The call that it was about, if it was about one. */
      callId?: string;
      actor?: string;
    }
  /** A call that the program of the call `outer` made. It goes on like any other, but the model is not shown its result. */
  | { type: 'inner_call'; outer: string; call: ToolCall }
  | {
      type: 'call_started';
      callId: string;
      name: string;
      effect: Effect['type'];
      clearance: Clearance;
      revised?: Revised;
    }
  /** A file tool is about to replace a file. With the two hashes, a crash leaves no doubt whether it did. */
  | { type: 'write_started'; callId: string; path: string; before: string | null; after: string; backup?: string }
  | ({ type: 'call_finished'; callId: string; name: string; ms: number; tool?: string } & Observation)
  /** A catch-up is the first look of a process that takes up a stored run. */
  | ({ type: 'checkpoint'; isCatchUp?: true } & Linked)
  /** The paths that an undo or a redo is about to write. A checkpoint follows, unless it is cut off. */
  | { type: 'undo_started'; by: 'undo' | 'redo'; step: number; paths: string[] }
  | { type: 'check_started'; command: string; clearance: Clearance }
  | { type: 'check_finished'; result: CheckResult }
  /** A check on other files than the final ones, or a command that runs after edits. */
  | { type: 'extra_check_started'; purpose: Variant | 'after_edit'; command: string; clearance: Clearance }
  | { type: 'extra_check_finished'; purpose: Variant | 'after_edit'; result: CheckResult; key?: string }
  | { type: 'evidence'; evidence: Evidence }
  | { type: 'review'; review: Review }
  | FlowEvent
  | WorkerEvent
  | MergeEvent
  | { type: 'run_finished'; ending: Ending; changedFiles: string[]; keptTemp?: boolean };

/** What ran in place of the call that the model made. Its result then names that `tool`. */
export type Revised = Pick<ToolCall, 'name' | 'arguments'>;

/** What a run may be taken up for, other than its task. */
export type Errand = { type: 'check' } | { type: 'compact'; focus?: string };

/** What guards tell the model before a request. */
export const GUARD_TOPICS = ['news', 'spinning', 'broken_tool', 'wrap_up', 'own_check'] as const;
export type GuardTopic = (typeof GUARD_TOPICS)[number];
/** The rest is the supervisor's answer to a claim that the work is done. */
export type Topic =
  GuardTopic | 'failed_check' | 'denied_check' | 'changed_tests' | 'open_plan' | 'review' | 'objection';

export interface ContextUse {
  /** The size of the request, and the size that compaction keeps requests under. */
  context?: { tokens: number; limit: number };
  /** Why the provider's cache did not hold what the request before had put there. */
  cacheMiss?: string;
}

/** What a run works under, from its start or from a resume. */
export interface Terms {
  model: string;
  tools: ToolSpec[];
  /** The model is offered only this `tool`, whose programs call the others. Variables last as long as an `interpreter`. */
  code?: { tool: ToolSpec; interpreter: string };
  /** The names of those that a program brought. */
  customTools: string[];
  checks: Check[];
  limits: Limits;
  approve: ApprovalMode;
  walls: Walls;
  /** Nothing may change until the user has accepted a plan. */
  isPlanning?: true;
  /** It is a turn of a conversation. */
  isAttended?: true;
  /** Who started or resumed it, such as `user:NAME` for an account of this machine. */
  actor?: string;
  /** What a resume starts from. */
  settings: JsonObject;
}

export const offeredIn = ({ tools, code }: Terms) => (code ? [code.tool] : tools);

/** The sandbox that a run got, which may be less than it asked for. */
export interface Walls {
  mode: SandboxMode;
  /** Such as `bubblewrap`. Null where the mode is `off`. */
  by: string | null;
  network: Network;
}

export const NO_WALLS: Walls = { mode: 'off', by: null, network: 'on' };

/** What the system prompt is made from. */
export interface PromptParts {
  workspace: string;
  platform: string;
  /** Whether the model thinks by itself before it answers. */
  modelReasons: boolean;
  checks: readonly Check[];
  /** The agent is to propose a check. */
  needsCheck?: boolean;
  scope?: readonly string[];
  walls: Walls;
  instructions: readonly Instructions[];
  /** Paragraphs from extensions, such as the list of skills. */
  extras?: readonly string[];
  /** The prompt is the `extras` alone. */
  isBare?: true;
}

export interface Instructions {
  /** Where the text came from, as the model should name it. */
  source: string;
  text: string;
}

export interface Spend {
  usage: Usage;
  /** The server reported no usage, so it was worked out from the sizes. */
  estimated?: true;
  costUsd: number | null;
}

export const CALL_STATUSES = ['ok', 'error', 'invalid', 'denied', 'timed_out', 'skipped'] as const;

/** What came of a call. */
export interface Observation extends Omit<ToolResult, 'isError' | 'value'> {
  status: (typeof CALL_STATUSES)[number];
  /** Nobody saw how it ended. */
  isUnknown?: true;
  /** The run was stopped while it ran, so a failure says nothing about the call. */
  isInterrupted?: true;
  /** The tool itself broke, as opposed to doing its job and having bad news. */
  isFault?: true;
}

/** `at` is ISO 8601. `stalledMs` is how long the store was out of reach since the event before. */
export type Recorded = RunEvent & { at: string; stalledMs?: number };

/** Shown as it happens, and never stored. */
export type LiveEvent =
  | { type: 'delta'; delta: Delta }
  /** A sample is what a watcher still gets of a flood. */
  | { type: 'output'; callId: string; text: string; isSample?: boolean }
  | { type: 'check_output'; text: string }
  | { type: 'writing'; callId: string; path: string; before: Uint8Array | undefined; after: Uint8Array }
  /** Of a worker at any depth. */
  | { type: 'worker_activity'; runId: string; doing: Doing }
  | { type: 'progress'; progress: Progress };

export type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;
