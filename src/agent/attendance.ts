// What a run has in addition when it is a turn of a conversation.
import type { Errand, LiveEvent, RunEvent } from '../core/events.ts';
import type { Guard } from '../core/guard.ts';
import type { Said } from '../core/messages.ts';
import type { Ending } from '../core/outcome.ts';
import type { RunState } from '../core/run-state.ts';
import type { Approver } from '../loop/approvals.ts';
import type { Inbox } from '../loop/hear-user.ts';

export interface Attendance {
  inbox: Inbox;
  /** Is asked before all others. */
  guard: Guard;
  approve: Approver;
  listen(event: RunEvent | LiveEvent, state: RunState): void;
  keep: Keep;
  /** These go with the message that opens the turn. */
  images?: Said['images'];
  news?: string;
  isSteering?: true;
  errand?: Errand;
}

/**
 * For what is slow to open, such as a model or a server: gives that of an earlier turn, if it was opened with the same
 * `key`. It is closed with the conversation, or when its slot is wanted for another key.
 */
export type Keep = <Kept extends { close?(): unknown }>(
  slot: string,
  key: string,
  open: () => Promise<Kept>,
) => Promise<Kept>;

/** It ends a run between two steps, or ahead of a call, only for the next one to go on under the new settings. */
export const SETTINGS_CHANGED: Ending = {
  outcome: 'needs_user',
  reason: 'settings_changed',
  message: 'The settings changed.',
};
