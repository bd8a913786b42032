/** Where commands run and files live. Paths are absolute. */
export interface Environment {
  /** The workspace: where commands start and relative paths begin. */
  readonly root: string;
  /** Starts a program with no input. Its two output streams arrive as one. */
  start(argv: readonly string[], onOutput: (chunk: Uint8Array) => void): Promise<RunningCommand>;
  /** Follows links. Undefined where nothing is there. */
  stat(path: string): Promise<FileInfo | undefined>;
  /** Where a write to this path would land, whether or not the file exists yet. */
  realPath(path: string): Promise<string>;
  readFile(path: string): Promise<Uint8Array>;
  /** Atomic. Makes missing folders, and keeps an existing file's mode and the links to it. */
  writeFile(path: string, bytes: Uint8Array): Promise<void>;
  /** Stops every command that still runs. */
  close(): Promise<void>;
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
  isRunning(): boolean;
  /** Ends the program and all that it started. */
  stop(): Promise<void>;
}
