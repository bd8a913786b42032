import type { Body } from './body.ts';
import type { JsonObject } from './json.ts';
import type { AssistantMessage, Message } from './messages.ts';
import type { Usage } from './usage.ts';

export const EFFORTS = ['none', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

/** What a run may have a further model for. */
export const MODEL_ROLES = ['fallback', 'stronger', 'summary', 'review', 'planner'] as const;
export type ModelRole = (typeof MODEL_ROLES)[number];

/** A tool as the model is told of it. */
export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema whose root is an object. */
  parameters: JsonObject;
}

export const specOf = ({ name, description, parameters }: ToolSpec): ToolSpec => ({ name, description, parameters });

export interface ModelRequest {
  system: string;
  tools: readonly ToolSpec[];
  messages: readonly Message[];
  /** @internal Those that this model's failures have named so far. */
  concessions?: readonly string[];
}

export type StopReason =
  /** Run the calls, or finish if there are none. */
  | 'finished'
  /** It ran out of output tokens: none of its calls may run. */
  | 'cut_off'
  /** The provider wants the same conversation again, with this reply appended. */
  | 'paused'
  | 'refused';

export interface Reply {
  type: 'reply';
  message: AssistantMessage;
  stop: StopReason;
  /** Absent when the server reported none. */
  usage?: Usage;
}

export type FailureKind =
  /** An outage, a rate limit or a reset connection: waiting helps. */
  | 'transient'
  /** Nothing answers at that address. */
  | 'unreachable'
  /** The reply broke off, went silent or made no sense: worth a few more tries. */
  | 'broken_reply'
  | 'quota'
  | 'auth'
  /** The conversation no longer fits the model's window. */
  | 'overflow'
  /** The same request would fail again. */
  | 'rejected';

export interface Failure {
  type: 'failure';
  kind: FailureKind;
  /** For people: the cause and, where there is one, the next step. Never holds a key. */
  message: string;
  retryAfterMs?: number;
  /** Tokens that were billed all the same. */
  usage?: Usage;
  /** A change to all later requests that gets past this refusal. */
  concession?: string;
}

export type Delta = { type: 'text' | 'reasoning'; text: string };

export interface SendOptions {
  signal: AbortSignal;
  onDelta(delta: Delta): void;
}

export interface PreparedRequest {
  /** Exactly what `send` sends. It holds no credentials. */
  body: Body;
  /** One try. It rejects only once `signal` is aborted: every other fault is a `Failure`. */
  send(options: SendOptions): Promise<Reply | Failure>;
}

export interface Model {
  /** `provider/name` */
  readonly id: string;
  /** Whether it thinks before it answers. One that does not is asked for a brief thought. */
  readonly reasons: boolean;
  readonly contextWindow?: number;
  /** @internal Has no effects, and gives the same body for the same request until the server refuses a part of it. */
  prepare(request: ModelRequest): PreparedRequest;
  /** @internal US dollars, or null where the price is unknown. */
  cost(usage: Usage): Promise<number | null>;
  /** Frees sockets and memory. */
  close?(): Promise<void>;
}

/** How far a slow piece of set-up, such as a download, has come. */
export interface Progress {
  message: string;
  doneBytes?: number;
  totalBytes?: number;
}
