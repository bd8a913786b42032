import type { GuardTopic } from './events.ts';
import type { ToolCall } from './messages.ts';
import type { Ending } from './outcome.ts';
import type { Rule } from './rules.ts';
import type { RunState } from './run-state.ts';
import type { Effect } from './tool.ts';

export const APPROVAL_MODES = ['ask', 'risky', 'auto'] as const;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

/** Something that a person must allow first. */
export interface Question {
  /** What would happen, such as "Run a command". */
  action: string;
  /** The command, or the file and its change. */
  detail: string;
  /** Why it needs asking. */
  why: string;
  /** The narrow rules that a yes for more than this once would grant. Empty where it can only be for once. */
  rules: Rule[];
  /** @internal Present where the question is about the outcome, and nothing is to be run: names for what a yes accepts. */
  accepts?: string[];
}

/** True allows it once. The objects also grant the question's rules: for the run, for the project, or for a while. */
export type Answer = boolean | { for: 'run' | 'project' } | { minutes: number };

/** What a call may go ahead with. */
export interface Clearance {
  /** For the journal: the mode, rule or grant that let it through. */
  by: string;
  /** What it gets beyond the sandbox's defaults. */
  access: Rule[];
}

export type Continue = { type: 'continue'; clearance?: Clearance };
/** `warning` is what the user is told of it. `staleFiles` are those that it names as changed since they were read. */
export type Nudge = { type: 'nudge'; text: string; about?: GuardTopic; warning?: string; staleFiles?: string[] };
/** `access` is what the call gets if the answer is yes. */
export type Ask = { type: 'ask'; question: Question; access: Rule[] };
/** `why` is for the model: what was refused, and what it can do instead. */
export type Refuse = { type: 'refuse'; why: string };
export type Stop = { type: 'stop'; ending: Ending };

export type CallVerdict = Continue | Ask | Refuse;

export const CONTINUE: Continue = { type: 'continue' };

/** A small policy. It looks at the run and gives a verdict; the loop carries the verdict out. */
export interface Guard {
  beforeRequest?(state: RunState): Continue | Nudge | Stop | Promise<Continue | Nudge | Stop>;
  beforeCall?(call: ToolCall, effect: Effect, state: RunState): CallVerdict | Stop | Promise<CallVerdict | Stop>;
}
