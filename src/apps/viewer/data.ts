// What the page is given about a run. All of it is plain JSON, so that it can be served or put in a file.
import type { Question } from '../../core/guard.ts';
import type { Content } from '../../core/messages.ts';
import type { Ending } from '../../core/outcome.ts';
import type { Usage } from '../../core/usage.ts';

export interface Summary {
  id: string;
  startedAt: string;
  project: string;
  task: string;
  model: string;
  /** An outcome, `running`, `unfinished` or `unreadable`. */
  outcome: string;
  /** Those of its workers included, as is the cost. */
  steps: number;
  costUsd: number | null;
  /** Without the time that it lay still or waited for a person. */
  ms: number;
  /** The runs that it was forked or branched from, oldest first. */
  ancestors: { id: string; step: number; isFork: boolean }[];
}

export interface Receipt extends Ending {
  /** How to go on at the command line. */
  next?: string;
  answer: string;
  sections: { title: string; rows: string[] }[];
  changedFiles: string[];
}

export const SIZE_KINDS = ['prompt', 'files', 'commands', 'other', 'replies'] as const;
export type Sizes = Record<(typeof SIZE_KINDS)[number], number>;
export const TIME_KINDS = ['model', 'tools', 'workers', 'harness'] as const;
export type Times = Record<(typeof TIME_KINDS)[number], number>;

export type Tone = 'good' | 'bad' | 'warn' | 'plain';

/** A request, its reply, and all that happens before the next request. Step 0 is the start. */
export interface Step {
  step: number;
  at: string;
  /** The number of the last event that touched it. */
  version: number;
  items: Item[];
  /** The numbers of its requests. More than one means retries. */
  requests: number[];
  times: Times;
  /** How long an operation took. It may go on beside later ones, which then have that part of `times`. */
  ms?: number;
  /** Its workers' and summaries' included. */
  costUsd: number | null;
  usage?: Usage;
  cacheMiss?: string;
  /** Only once the fold has been asked to measure. */
  sizes?: Sizes;
  limit?: number;
}

export type Item = Words | Call | Changes | Approval | CheckItem | Child;

/** Something that was said, or that happened. `isSent`: the model was given these words. A draft is a reply before it was cut. */
export interface Words {
  type: 'words';
  kind: 'prompt' | 'user' | 'reasoning' | 'reply' | 'draft' | 'notice' | 'warning' | 'compaction' | 'event';
  title: string;
  content: Content[];
  isSent?: boolean;
  /** It tells a fork where it is now. */
  isForkNews?: true;
  tone?: Tone;
  /** The request beside the conversation that it stands for. */
  request?: number;
}

export interface Call {
  type: 'call';
  name: string;
  arguments: string;
  /** What ran instead, as a hook had it. */
  revised?: string;
  title: string;
  /** A result's status, `waiting` or `running`. */
  status: string;
  /** A program made it, so the model saw neither it nor its result. */
  isInner?: true;
  /** The rule, grant or person, where the approval mode was not enough. */
  allowedBy?: string;
  ms?: number;
  content: Content[];
  /** What happened during it: approvals, a program's calls, workers, changed files. */
  items: Item[];
}

export interface Changes {
  type: 'changes';
  by: 'agent' | 'outside' | 'undo' | 'redo';
  /** Two snapshots of `workspace`. */
  from: string;
  to: string;
  workspace: string;
  only?: string[];
  /** Read from the snapshots once it is asked for. */
  diff?: Diff;
}

export interface Diff {
  files: FilePatch[];
  /** Why files are missing. */
  problem?: string;
}

export interface FilePatch {
  path: string;
  status: 'added' | 'deleted' | 'modified';
  added: number;
  removed: number;
  lines: PatchLine[];
}

export interface PatchLine {
  /** `@` is a hunk's heading, or a remark. */
  sign: '+' | '-' | ' ' | '@';
  text: string;
  /** In the old file for a removed line, and otherwise in the new one. */
  number?: number;
  /** The step that wrote or removed it. */
  step?: number;
  /** The worker whose step that is. */
  by?: { runId: string; name: string };
}

export interface Approval {
  type: 'approval';
  question: Question;
  answer: 'allowed' | 'denied' | 'unanswered';
  actor?: string;
}

export interface CheckItem {
  type: 'check';
  title: string;
  command: string;
  /** A result's status, or `running`. */
  status: string;
  /** It ran on other files than the final ones, where a failure may be good news. */
  isTrial: boolean;
  exitCode?: number | null;
  ms?: number;
  output: string;
}

/** A worker, a reviewer or an operation of a workflow. */
export interface Child {
  type: 'child';
  id: string;
  /** The id of the child that it belongs to. */
  parent?: string;
  /** Of a workflow. One that asks a model has a run too. */
  isOperation?: true;
  role: string;
  name: string;
  task: string;
  /** An outcome, `running`, `waiting` or `done`. */
  status: string;
  result: string;
  /** Where it started, in the run that is being shown. */
  step: number;
  /** Where it last ended. */
  lastStep?: number;
  runId?: string;
  changedFiles?: string[];
  steps?: number;
  costUsd?: number | null;
}

/** A body is the first `keep` bytes of the last one that was no side request, and then `add`. */
export interface StoredRequest {
  number: number;
  keep: number;
  add: string[];
  sha256?: string;
  isSide?: true;
}

export interface RunFacts extends Summary {
  version: string;
  workspace: string;
  parent?: string;
  usage: Usage;
  times: Times;
  receipt?: Receipt;
  children: Child[];
  damage: string[];
}

/** All that a journal says. */
export interface RunRecord {
  facts: RunFacts;
  steps: Step[];
  requests: StoredRequest[];
}

/** A step in the charts. */
export type Figures = Pick<Step, 'step' | 'times' | 'costUsd' | 'usage' | 'cacheMiss' | 'sizes' | 'limit'>;

/** A step in the timeline. A run opens with all of its rows, so they hold no more than is shown. */
export interface Row extends Pick<Step, 'step' | 'version'> {
  ms: number;
  title: string;
  /** The title is words, and no call or operation. */
  isSaid?: true;
  marks: { label: string; tone: Tone }[];
}

export interface Outline {
  facts: RunFacts;
  rows: Row[];
}

export interface SentRequest {
  /** Absent where damage has taken a part of it. */
  body?: string;
  /** How many of its characters are as in the request before. */
  kept: number;
}

export interface Hit {
  runId: string;
  step: number;
  source: string;
  isSent: boolean;
  /** The words before the match, the match, and the words after it. */
  excerpt: [string, string, string];
}

export interface Found {
  hits: Hit[];
  total: number;
}

/** Where two runs' models were first told different things, and where they first did different things. */
export interface Divergence {
  told?: Difference;
  did?: Difference;
}

export interface Difference {
  step: number;
  /** For each run, the last words that they share and the first that they do not. */
  excerpts: [same: string, own: string][];
}

/** The lines of a long output that the model was not shown. */
export interface CutText {
  firstLine: number;
  text: string;
  problem?: string;
}

/** What a single file holds. The first run is the one that was exported. */
export interface Bundle {
  runs: { record: RunRecord; diff: Diff }[];
  cuts: Record<string, CutText>;
}
