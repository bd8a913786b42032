// A conversation with a person who is there: what the terminal and the editors drive. It is one run, taken up again
// at each turn, so it has the same loop, journal and recovery as `pawl run` and `pawl resume`.
import type { ApprovalMode } from '../../core/guard.ts';
import type { McpServer } from '../../core/mcp.ts';
import type { Said } from '../../core/messages.ts';
import type { Effort } from '../../core/model.ts';
import type { Check, Limits } from '../../core/outcome.ts';
import type { Network, SandboxMode } from '../../core/rules.ts';
import type { AgentEvent, RunResult } from '../events/event-schema.ts';
import type { TeamEvent } from '../events/team-events.ts';
import type { ServerReport } from '../extensions/mcp-report.ts';
import type { AgentOptions } from '../options.ts';
import type { Listed } from '../runs/find-runs.ts';
import type { Undone } from '../runs/undo-run.ts';
import type { Setup } from '../setup.ts';

export type { Listed };

/** `plan` is read-only until the user accepts the plan. The others say when Pawl asks. */
export type Mode = ApprovalMode | 'plan';

export interface ChatOptions extends Omit<AgentOptions, 'onEvent' | 'onApproval'> {
  isPlanning?: boolean;
}

/** The person's side. */
export interface Person {
  /** Called in line, so it must be quick. */
  hear(event: ChatEvent): void;
  /** May take for ever. Undefined interrupts the turn. `signal` is aborted once no answer is wanted any more. */
  decide(decision: Decision, signal: AbortSignal): Promise<Chosen | undefined>;
}

/**
 * What cannot be done rejects with a `PawlError` whose message is for the person, and changes nothing. That goes for
 * whatever needs the conversation to be idle, too: all but the first two groups.
 */
export interface Chat {
  status(): Status;
  /** The settings and folders, read afresh. */
  setup(): Setup;
  /** Holds from the next step, even in a turn. A model that cannot be opened is refused. */
  configure(change: Change): Promise<void>;
  /** This project's runs, newest first. */
  recent(most: number): Promise<Listed[]>;
  /** The conversation so far, as it was heard but for what is live only: deltas, output, activity, `file_written`, `status`. */
  past(): AsyncIterable<ChatEvent>;
  /** What the agent has changed, as a patch. */
  diff(): Promise<string>;
  context(): Promise<ContextUse | undefined>;
  spending(): Promise<Spending>;
  /** The user's messages that `rewind` can go back to, oldest first. */
  turns(): Promise<Turn[]>;
  servers: ChatServers;

  /** Reaches the model at the next step. If the turn ends first, it starts the next one. */
  steer(said: Said): void;
  /** Starts a turn of its own once this one has ended. */
  queue(said: Said): void;
  /** Removes and gives what was steered or queued and not yet sent. A turn that is cut short leaves it waiting. */
  takeBack(): Said[];
  interrupt(): void;
  /** Ends the turn as unverified. False unless a check is running. */
  skipCheck(): boolean;
  /** Interrupts, and settles once nothing is left running. */
  close(): Promise<void>;

  /** Asks whether to trust the project, if that is open, and starts its MCP servers. `send` does so too. */
  settleTrust(): Promise<void>;
  /**
   * Settles once the conversation is idle again, after any extension, accepted plan and queued message, with the
   * last result. Undefined where the person left before it began. Without words, it goes on with unfinished work.
   */
  send(said?: Said): Promise<RunResult | undefined>;
  /** Runs the checks now. Failures do not go back to the model. */
  check(): Promise<RunResult>;
  compact(focus?: string): Promise<void>;
  /** The user's own command, outside the sandbox. The model is told of it with the next message. */
  shell(command: string): Promise<void>;
  /** Takes back the files of the last turn that changed any. The conversation stays. */
  undo(): Promise<Undone>;
  redo(): Promise<Undone>;
  /** Puts the files and the conversation back to before this message. It goes on as a new run; the old one is kept. */
  rewind(turn: Turn): Promise<Undone>;
  /** Goes on as a new run, with the same files or in a copy of them. Gives notes for the person. */
  fork(files: 'same' | 'copy'): Promise<string[]>;
  /** Turns to a stored run, named by any unique start or end of its id. `past` then tells it. */
  load(runId: string): Promise<void>;
  /** Begins a new conversation, with the same model and mode. */
  reset(): void;
}

/** The MCP servers. Nothing here waits for one to be ready. */
export interface ChatServers {
  /** Sets those that an editor brings, from the next `start` or turn on. */
  give(definitions: Record<string, unknown>): void;
  /** Starts the trusted ones that are new or changed, and stops those that are gone. */
  start(): Promise<void>;
  running(): McpServer[];
  report(): Promise<ServerReport[]>;
  restart(name: string): Promise<void>;
}

export interface Change {
  /** `PROVIDER/NAME`, or `PROVIDER/NAME@URL`. */
  model?: string;
  effort?: Effort;
  mode?: Mode;
  /** Empty for none. */
  checks?: string[];
}

export interface Status {
  /** Known from the start, though nothing is stored until the first message. */
  runId: string;
  isStored: boolean;
  workspace: string;
  /** Undefined until one is set. */
  model: string | undefined;
  mode: Mode;
  /** `by` is null where there is none to be had, and undefined until a turn has shown which it is. */
  sandbox: { mode: SandboxMode; network: Network; by?: string | null };
  checks: Check[];
  limits: Limits;
  context?: { tokens: number; limit: number };
  /** Since the user last spoke, which is what the budget counts. Null where a price is unknown. */
  turnCostUsd: number | null;
  costUsd: number | null;
  isBusy: boolean;
  /** The last turn was cut short, so `send()` has something to go on with. */
  isUnfinished: boolean;
  waiting: { said: Said; as: 'steering' | 'follow_up' }[];
}

type Replaced = 'run_started' | 'run_resumed' | 'run_forked' | 'user_message' | 'result' | 'error';

export type ChatEvent =
  | Exclude<AgentEvent, { type: Replaced | TeamEvent['type'] }>
  | TeamEvent
  /** Whenever any of it changes. */
  | { type: 'status'; status: Status }
  /** A message of the user's has entered the conversation. */
  | ({ type: 'said'; isSteering: boolean } & Said)
  /** Between a file tool's `tool_started` and `tool_finished`, which says whether the write succeeded. */
  | { type: 'file_written'; call_id: string; path: string; before: string | undefined; after: string }
  | { type: 'check_output'; text: string }
  | { type: 'shell_started'; command: string }
  | { type: 'shell_output'; text: string }
  /** `exit_code` is null where it was interrupted. */
  | { type: 'shell_finished'; exit_code: number | null; output: string }
  /**
   * In `result`, the message is worded for a conversation, and steps, usage, cost and workers are this turn's alone.
   * After a turn that changed no file, `changed_files` is empty.
   */
  | { type: 'turn_ended'; result: RunResult };

export type Heard<Type extends ChatEvent['type']> = Extract<ChatEvent, { type: Type }>;

/** Something that only the person can settle. All its text may come from the model or the project. */
export interface Decision {
  about: 'approval' | 'outcome' | 'budget' | 'plan' | 'subtasks' | 'checks' | 'trust';
  title: string;
  /** To be shown whole: nobody can approve what they did not see. */
  detail: string;
  detailIs: 'command' | 'patch' | 'text';
  why: string;
  /** The call that waits, if it is one. */
  callId?: string;
  /** Its absolute path and texts, if that call changes a file. */
  change?: { path: string; before: string | undefined; after: string };
  /** The absolute path of a file that the person may edit before they answer. */
  file?: string;
  choices: Choice[];
}

export interface Choice {
  /** One letter, unique among the choices. */
  key: string;
  label: string;
  means: 'allow_once' | 'allow_always' | 'reject_once' | 'reject_always';
  /** What to ask for, where the choice comes with words of the person's. An app that cannot ask leaves it out. */
  asksFor?: string;
  /** The same, where those words are this document as the person leaves it in their editor. */
  edits?: { name: string; text: string };
}

export interface Chosen {
  key: string;
  text?: string;
}

export interface Turn extends Said {
  /** Counted from 0, over the user's messages. */
  index: number;
  /** The steps that came before it. */
  step: number;
}

/** In tokens. The parts are estimates, scaled to what the provider last counted. */
export interface ContextUse {
  parts: { name: string; tokens: number }[];
  tokens: number;
  /** Where compaction sets in. */
  limit: number | undefined;
}

export interface Spending {
  total: Spent;
  /** By model and purpose, such as replies, summaries, reviews or rewound turns. */
  bySource: ({ source: string } & Spent)[];
  /** Each one's own, without its workers'. */
  byWorker: ({ name: string } & Spent)[];
  byTurn: ({ text: string } & Spent)[];
  cacheMisses: { step: number; why: string }[];
}

export interface Spent {
  requests: number;
  usage: RunResult['usage'];
  /** Null where a price is unknown. */
  costUsd: number | null;
}
