import type { Variables } from './folders.ts';
import type { Rule } from './rules.ts';

/** Where commands run and files live. Paths are absolute. */
export interface Environment {
  /** The workspace: where commands start and relative paths begin. */
  readonly root: string;
  /** @internal Absent where commands have the user's own rights. */
  readonly confinement?: Confinement;
  /** @internal Starts a program, by default with no input. Its two output streams arrive as one. */
  start(
    argv: readonly string[],
    onOutput: (chunk: Uint8Array) => void,
    options?: StartOptions,
  ): Promise<RunningCommand>;
  /** @internal For the commands that start from now on. Undefined removes a variable. */
  setVariables?(variables: Variables): void;
  /** @internal Follows links. Undefined where nothing is there. */
  stat(path: string): Promise<FileInfo | undefined>;
  /** @internal Where a write to this path would land, whether or not the file exists yet. */
  realPath(path: string): Promise<string>;
  /** @internal */
  readFile(path: string): Promise<Uint8Array>;
  /** @internal Atomic. Makes missing folders, and keeps an existing file's mode and the links to it. */
  writeFile(path: string, bytes: Uint8Array): Promise<void>;
  /** Stops every command that still runs. */
  close(): Promise<void>;
}

export interface StartOptions {
  /** Keeps the program's input open, as `RunningCommand.input`. */
  hasInput?: boolean;
}

/** What a sandbox or a container says of its own walls. It enforces them itself: these answers only spare a try. */
export interface Confinement {
  /** Such as `bubblewrap`. */
  readonly name: string;
  /**
   * `writable`: the workspace, or a path that was granted. `private`: writable, and no part of the user's files, as the
   * temp folder is. `protected`: git's hooks and settings, or a path that the user denied. `hidden`: not even readable.
   */
  accessTo(path: string): 'writable' | 'private' | 'read-only' | 'protected' | 'hidden';
  /** Its walls cannot be moved while it runs, so there is no point in asking the user. */
  readonly isFixed?: boolean;
  /** The same place with more access: `net:`, `read:` and `write:` rules, or `unsandboxed`. Closed with its parent. */
  widen(access: readonly Rule[]): Environment;
  /** Starts whatever the first command would otherwise wait for. Rejects if the walls cannot be put up. */
  ready(): Promise<void>;
  /** Whether a process that left its command's group was still there when a command last ended. */
  hasDaemons?(): boolean;
  /** Has the private temp folder outlast `close`, for the next process of this run. */
  keepTemp?(): void;
}

export interface FileInfo {
  kind: 'file' | 'directory' | 'other';
  size: number;
  /** Differs after the file has been written or replaced. */
  version: string;
}

export interface RunningCommand {
  /** The program's exit code (128 + the signal's number, if one ended it), once its output has arrived. */
  exited: Promise<number>;
  /** Settles once the processes it left in the background have ended too. */
  ended: Promise<void>;
  /** Where it was asked for, and the environment can give it. What comes after the program has gone is dropped. */
  input?: { write(bytes: Uint8Array): void; end(): void };
  isRunning(): boolean;
  /** Ends the program and all that it started. */
  stop(): Promise<void>;
  /** What the sandbox has refused it, as the rules that would allow that. Some are read from its `output`. */
  denials?(output: string): Promise<Rule[]>;
}
