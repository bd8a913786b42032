import type { ToolCall } from './messages.ts';
import type { Ending } from './outcome.ts';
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
}

export type Continue = { type: 'continue' };
export type Nudge = { type: 'nudge'; text: string };
export type Ask = { type: 'ask'; question: Question };
export type Stop = { type: 'stop'; ending: Ending };

export const CONTINUE: Continue = { type: 'continue' };

/** A small policy. It looks at the run and gives a verdict; the loop carries the verdict out. */
export interface Guard {
  beforeRequest?(state: RunState): Continue | Nudge | Stop | Promise<Continue | Nudge | Stop>;
  beforeCall?(call: ToolCall, effect: Effect): Continue | Ask;
}
