// What the reducer keeps, and what it gives to be printed. Nothing here depends on the width.
import type { Decision, Heard, Status } from '../../../agent/chat/chat.ts';
import type { RunResult } from '../../../agent/events/event-schema.ts';
import type { PlanItem } from '../../../core/plan.ts';
import { NO_TEAM, type Team } from '../../common/team.ts';
import type { Block } from '../../common/ui.ts';
import type { Change } from './changes.ts';
import { type Cutter, NO_TEXT, type Piece } from './markdown/pieces.ts';

/** A call, a check, a worker, a workflow's step or a command of the user's that has ended. */
export interface Step {
  type: 'step';
  name: string;
  subject: string;
  verdict: 'good' | 'bad' | 'neutral';
  /** Such as how it failed, and how long it took. */
  notes: string[];
  output: string;
  /** How many of its last lines are shown while it is folded. */
  shownLines: number;
  /** What stands for the output while it is folded, in place of those: a row each. */
  gist?: string[];
  arguments?: string;
  /** The subject is a task, and no command. */
  isTask?: true;
  change?: Change;
  plan?: PlanItem[];
}

/** Something finished. */
export type Entry =
  | Step
  | Block
  | { type: 'said'; text: string; images: number; isSteering: boolean }
  | { type: 'reasoning'; text: string; ms: number | undefined }
  | { type: 'reply'; pieces: Piece[]; isFirst: boolean }
  /** For the pager alone. */
  | { type: 'notice'; text: string }
  /** What a worker did. The live rows show it as it happens, so it is for the pager and the plain display. */
  | { type: 'activity'; name: string; text: string }
  /** For the plain display alone, which has no live rows. */
  | { type: 'progress'; percent: number }
  /** `earlier` is the result of the turn before, in the same conversation. */
  | { type: 'receipt'; result: RunResult; earlier?: RunResult }
  | { type: 'decision'; decision: Omit<Decision, 'change'> }
  | { type: 'rule'; title: string };

export interface Running {
  /** A call's id, `check` or `shell`. */
  id: string;
  kind: 'call' | 'check' | 'shell';
  name: string;
  subject: string;
  since: number;
  /** The end of its output. */
  tail: string;
  change?: Change;
  /** It is a `delegate` call whose worker has begun, and is shown in its place. */
  hasWorker?: boolean;
}

/** The reply that is arriving. */
export interface Arriving {
  text: string;
  cutter: Cutter;
  hasPrinted: boolean;
  /** Reasoning that is not yet folded into an entry. */
  thought?: { text: string; tail: string; since: number };
  hasThought: boolean;
  /** Remarks that came amid its words, and wait for their end. */
  held: Entry[];
}

export const NOTHING_YET: Arriving = { text: '', cutter: NO_TEXT, hasPrinted: false, hasThought: false, held: [] };

export interface State {
  status?: Status;
  busySince?: number;
  waitingFor?: 'reply' | 'retry';
  arriving: Arriving;
  /** Of the last reply. */
  calls: (Heard<'reply'>['calls'][number] & { outer_call_id?: string })[];
  running: Running[];
  team: Team;
  plan: PlanItem[];
  download?: Heard<'progress'>;
  lastResult?: RunResult;
}

export const START: State = { arriving: NOTHING_YET, calls: [], running: [], team: NO_TEAM, plan: [] };

export type Reduced = [State, Entry[]];

const TAIL_CHARS = 2000;

export const tailOf = (tail: string, more: string) => (tail + more.slice(-TAIL_CHARS)).slice(-TAIL_CHARS);
