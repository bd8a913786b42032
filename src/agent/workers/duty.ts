// What a run has in addition when it is a worker.
import type { LiveEvent, RunEvent } from '../../core/events.ts';
import type { Guard, Question } from '../../core/guard.ts';
import type { Model } from '../../core/model.ts';
import type { Check } from '../../core/outcome.ts';
import type { RunState } from '../../core/run-state.ts';
import type { openSlots } from '../../core/timing.ts';
import type { Purse } from '../../guards/shared-budget.ts';
import type { Approver } from '../../loop/approvals.ts';
import type { Extension } from '../../loop/extension.ts';
import type { Run } from '../../loop/run.ts';
import type { Branch } from '../../workspace/branch/branch.ts';
import type { Snapshots } from '../../workspace/snapshots.ts';
import type { Redaction } from '../parts/redaction.ts';
import type { Setup } from '../setup.ts';

/** What all the workers under one run share. */
export interface Team {
  /** The set-up of the run at the top. Instructions, hooks and trust come from its workspace. */
  top: Setup;
  purse: Purse;
  redaction: Redaction;
  /** One for each level, so that a worker never waits for a slot that its parent holds. */
  slots: ReturnType<typeof openSlots>[];
  /** One question at a time. */
  inTurn<T>(ask: () => Promise<T>): Promise<T>;
  /** Those that nobody was there to answer. */
  unanswered: Question[];
  /** A model that runs in this process is loaded once. */
  embedded: Map<string, Promise<Model>>;
  /** The workers that have not been told of the user's last undo. */
  unaware: Set<string>;
}

export interface Duty extends Team {
  /** From its parent up. */
  above: Run[];
  /** How many `delegate` calls lie between it and the top. */
  depth: number;
  isReadOnly: boolean;
  checks: Check[];
  /** A paragraph of its system prompt, or, where it has no tools, all of that. */
  instructions: string;
  /** The folder of the workflow's own files, which it may edit. */
  notes?: string;
  /** The worktree that it is in: its own, or that of a run above it. */
  copy?: Pick<Branch, 'readable' | 'variables'>;
  /** Its parent's, where it writes in the same workspace. */
  snapshots?: Snapshots;
  /** The MCP servers and tool modules that the top has started. */
  lent: Extension[];
  extensions: Extension[];
  guardFor(run: Run, model: Model): Guard;
  approve: Approver;
  listen(event: RunEvent | LiveEvent, state: RunState): void;
}
