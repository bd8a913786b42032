import type { ApprovalMode, Question } from './guard.ts';
import type { AssistantMessage, Content } from './messages.ts';
import type { Delta, FailureKind, Progress, StopReason, ToolSpec } from './model.ts';
import type { Check, CheckResult, Ending, Limits } from './outcome.ts';
import type { ToolResult } from './tool.ts';
import type { Usage } from './usage.ts';

/** What the journal records. Everything else about a run is a fold over these. */
export type RunEvent =
  | {
      type: 'run_started';
      task: string;
      model: string;
      system: string;
      tools: ToolSpec[];
      checks: Check[];
      limits: Limits;
      approve: ApprovalMode;
    }
  /** The harness speaks to the model. */
  | { type: 'notice'; text: string }
  /** The harness speaks to the user. */
  | { type: 'warning'; message: string }
  /** A request's body: the first `keep` bytes of the one before, and then `add`, joined. */
  | { type: 'request'; number: number; step: number; sha256: string; keep: number; add: string[] }
  | ({ type: 'reply'; step: number; message: AssistantMessage; stop: StopReason; ms: number } & Spend)
  | { type: 'request_failed'; step: number; kind: FailureKind; message: string; retryInMs?: number; spend?: Spend }
  /** The provider refused the images added since the last reply, so words take their place. */
  | { type: 'images_withdrawn'; reason: string }
  | { type: 'approval'; question: Question; answer: 'allowed' | 'denied' | 'unanswered' }
  | { type: 'call_started'; callId: string; name: string }
  | ({ type: 'call_finished'; callId: string; name: string; ms: number } & Observation)
  | { type: 'check_started'; command: string }
  | { type: 'check_finished'; result: CheckResult }
  | { type: 'run_finished'; ending: Ending; changedFiles: string[] };

export interface Spend {
  usage: Usage;
  /** The server reported no usage, so it was worked out from the sizes. */
  estimated?: true;
  costUsd: number | null;
}

export const CALL_STATUSES = ['ok', 'error', 'invalid', 'denied', 'timed_out', 'skipped'] as const;

/** What came of a call. */
export interface Observation {
  status: (typeof CALL_STATUSES)[number];
  content: Content[];
  wrote?: ToolResult['wrote'];
}

/** `at` is ISO 8601. */
export type Recorded = RunEvent & { at: string };

/** Shown as it happens, and never stored. */
export type LiveEvent =
  | { type: 'delta'; delta: Delta }
  | { type: 'output'; callId: string; text: string }
  | { type: 'progress'; progress: Progress };

export type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;
