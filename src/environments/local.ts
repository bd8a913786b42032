import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { resolve } from 'node:path';
import type { Environment, FileInfo, RunningCommand, StartOptions } from '../core/environment.ts';
import { codeOf, messageOf, PawlError } from '../core/errors.ts';
import type { Variables } from '../core/folders.ts';
import { waitFor } from '../core/timing.ts';
import { writeAtomically } from './atomic-write.ts';
import { childProcess } from './child-process.ts';
import { createPipes } from './pipes.ts';
import { ownProcesses } from './processes.ts';
import { randomName } from './random-name.ts';
import { realPathOf } from './real-path.ts';
import { createWatchdog } from './watchdog.ts';

/** Nobody is there to answer a prompt, leave a pager or close an editor. `false` fails the step that wanted one. */
export const UNATTENDED: Variables = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  MANPAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'false',
  GIT_SEQUENCE_EDITOR: 'false',
  GIT_TERMINAL_PROMPT: '0',
  GIT_MERGE_AUTOEDIT: 'no',
  TERM: 'dumb',
  NO_COLOR: '1',
  FORCE_COLOR: undefined,
  PYTHONUNBUFFERED: '1',
  // Inherited from Node's test runner, this would make `node --test` exit 0 without running anything.
  NODE_TEST_CONTEXT: undefined,
};

/** How long to go on reading after a program has exited while something it started keeps the pipe open. */
const DRAIN_MS = 100;

export interface LocalEnvironmentOptions {
  /** The workspace. By default the current folder. */
  root?: string;
  /** The variables that commands see. By default this process's. */
  env?: Variables;
  /** @internal Kills the commands if this process is killed. On by default; needless where they die with it anyway. */
  watchdog?: boolean;
}

/** This machine, with the user's own rights and no sandbox. */
export function localEnvironment(options: LocalEnvironmentOptions = {}): Environment {
  const root = realpathSync(resolve(options.root ?? '.'));
  const env: Variables = { ...(options.env ?? process.env), ...UNATTENDED, PWD: root };
  const pipesPrefix = resolve(tmpdir(), `pawl-${randomName()}-`);
  const pipes = createPipes(pipesPrefix);
  const watchdog = options.watchdog === false ? undefined : createWatchdog(pipesPrefix);
  const running = new Set<RunningCommand>();

  async function start(
    argv: readonly string[],
    onOutput: (chunk: Uint8Array) => void,
    { hasInput }: StartOptions = {},
  ): Promise<RunningCommand> {
    const [program = '', ...args] = argv;
    watchdog?.wake();
    const pipe = await pipes.open();
    const output = pipe?.writeEnd ?? 'pipe';
    const input = hasInput ? 'pipe' : 'ignore';
    let child: ChildProcess;
    try {
      const marked = watchdog ? Object.assign({}, env, watchdog.expect()) : env;
      // Detached, it leads a session of its own: it has no terminal to read from, and its descendants can be found.
      child = childProcess().spawn(program, args, {
        cwd: root,
        env: marked,
        detached: true,
        stdio: [input, output, output],
      });
      watchdog?.watch(child.pid);
      if (child.pid === undefined) throw (await once(child, 'error'))[0];
    } catch (error) {
      pipe?.reader.destroy();
      const cause = statFile(root) ? messageOf(error) : 'that folder no longer exists';
      throw new PawlError('environment', `Could not start ${program} in ${root}: ${cause}`);
    } finally {
      pipe?.closeWriteEnd();
    }

    const leader = child.pid;
    const stdin = child.stdin?.on('error', () => {});
    const readers = [pipe?.reader, child.stdout, child.stderr].filter((stream) => stream != null);
    const drained = Promise.all(
      readers.map((reader) => {
        reader.on('data', onOutput).on('error', () => reader.destroy());
        return new Promise((closed) => reader.once('close', closed));
      }),
    );
    const exited = once(child, 'exit').then(async ([code, signal]) => {
      watchdog?.leaderExited(leader);
      await waitFor(drained, DRAIN_MS);
      return (code as number | null) ?? 128 + constants.signals[signal as NodeJS.Signals];
    });
    const processes = ownProcesses(leader, exited);
    const ended = processes.ended.then(async () => {
      watchdog?.forget(leader);
      await waitFor(drained, DRAIN_MS);
      for (const reader of readers) reader.destroy();
      running.delete(command);
    });
    const command: RunningCommand = {
      exited,
      ended,
      ...(stdin && { input: { write: (bytes) => void stdin.write(bytes), end: () => void stdin.end() } }),
      isRunning: processes.isRunning,
      stop: () => processes.stop().then(() => ended),
    };
    running.add(command);
    return command;
  }

  return {
    root,
    start,
    setVariables: (variables) => void Object.assign(env, variables),
    // These calls take microseconds; through the thread pool each would take a hundred times that.
    stat: async (path) => statFile(path),
    realPath: async (path) => realPathOf(path),
    readFile: async (path) => readFileSync(path),
    writeFile: async (path, bytes) => writeAtomically(path, bytes),
    async close() {
      await Promise.all([...running].map((command) => command.stop()));
      pipes.close();
      watchdog?.close();
    },
  };
}

export function statFile(path: string): FileInfo | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    const kind = stats.isFile() ? 'file' : stats.isDirectory() ? 'directory' : 'other';
    return { kind, size: stats.size, version: `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` };
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}
