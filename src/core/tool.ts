import type { Environment } from './environment.ts';
import type { Json } from './json.ts';
import type { Content, ToolCall } from './messages.ts';
import type { ToolSpec } from './model.ts';
import type { PlanItem } from './plan.ts';
import type { Rule } from './rules.ts';
import type { Scope } from './scope.ts';
import type { Redactor } from './secret.ts';
import type { RunFiles } from './store.ts';

/** What a call would do. Guards judge this, never the tool's name. */
export type Effect =
  /** `path` is absolute, with links resolved. `url` is what it would fetch. */
  | { type: 'read'; path?: string; url?: string }
  | { type: 'write'; path: string; preview: string }
  /** `access` is what it asks for beyond the sandbox, as the model wrote it. */
  | { type: 'command'; command: string; access?: Rule[] }
  /** Waits for or stops commands that the run itself started. */
  | { type: 'jobs' }
  /** Starts or continues a worker, whose own calls are judged and watched one by one. To repeat it is to resume it. */
  | { type: 'worker' }
  /** `doubt` says why undo may be unable to take it back, which makes it ask unless the mode is `auto`. */
  | { type: 'other'; doubt?: string };

export interface ToolContext {
  environment: Environment;
  /** Aborted when the call times out or the run ends. */
  signal: AbortSignal;
  files: RunFiles;
  callId: string;
  scope?: Scope;
  /** What this call was cleared for, beyond the defaults. */
  access: readonly Rule[];
  /** Hides secrets. Every result passes through it; a tool that cuts or stores text uses it first. */
  redactor: Pick<Redactor, 'text' | 'stream'>;
  /** Await this before replacing a file. */
  announceWrite(path: string, before: Uint8Array | undefined, after: Uint8Array): Promise<void>;
  /** The most characters that one result should hold. */
  maxChars: number;
  /** Shows output to whoever is watching. The model sees only the result. */
  onOutput(text: string, isSample?: boolean): void;
  /** For a tool that has `innerTools`. */
  callTools?: CallTools;
}

export const RUN_CODE = 'run_code';

export type InnerRequest = Omit<ToolCall, 'id'>;
/** What a program gets from a call. It throws the error. */
export type Returned = { value: Json } | { error: string };
/** Gives a result for each call, in their order, or undefined where the program must not go on. */
export type CallTools = (calls: InnerRequest[]) => Promise<Returned[] | undefined>;

export interface ToolResult {
  content: Content[];
  isError?: boolean;
  /** A file that the call wrote. */
  wrote?: { path: string };
  /** A file whose content the model now knows. Inside the workspace, the path is relative. */
  saw?: { path: string; sha256: string };
  /** The job that it left running. */
  job?: number;
  /** What a look at jobs found: one that runs, with or without new output, or else one that has failed. */
  jobState?: 'printing' | 'quiet' | 'failed';
  says?: Declaration;
  /** What a program gets in place of the text, even with `isError`. It is not recorded. */
  value?: Json;
  /** What the model must hear of a program's call, whatever the program prints. */
  notes?: string[];
  /** Those that the interpreter holds after a program. */
  variables?: string[];
}

/** What the model tells the harness through a tool. */
export type Declaration =
  | { type: 'plan'; items: PlanItem[] }
  | { type: 'check'; command: string }
  | { type: 'stop'; reason: string; question?: string };

/** A call whose arguments have passed the tool's schema. */
export interface ValidCall {
  effect: Effect;
  run(context: ToolContext): Promise<ToolResult>;
}

export interface Tool extends ToolSpec {
  /** @internal */
  timeoutMs: number;
  /** @internal How often a call that only reads is tried again after a fault. */
  retries?: number;
  /** @internal It runs a program, which can call these. */
  innerTools?: readonly Tool[];
  /** @internal Checks the arguments. Nothing has happened until the call is run. */
  accept(input: unknown, environment: Environment): Promise<ValidCall | { problem: string }>;
}

/** Whether a call may itself change something. Those that cannot may run together, and be made again after a crash. */
export const mayChange = (effect: Effect['type']) => effect !== 'read' && effect !== 'worker';
