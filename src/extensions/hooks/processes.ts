// A hook's process: with the user's rights, outside the sandbox, and owned as any command is.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { messageOf } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { formatBytes, formatDuration, MIB } from '../../core/format.ts';
import { waitFor, withResolver } from '../../core/timing.ts';
import { ownProcesses } from '../../environments/processes.ts';
import { randomName } from '../../environments/random-name.ts';
import { createWatchdog } from '../../environments/watchdog.ts';

const MOST_OUTPUT_BYTES = 8 * MIB;
/** How long to go on reading after a hook has exited while something it started keeps a pipe open. */
const DRAIN_MS = 100;
/** What a hook has left in the background gets this long to finish by itself. */
const GRACE_MS = 2000;

export interface Launch {
  argv: string[];
  folder: string;
  env: Variables;
  input: string;
  timeoutMs: number;
  signal?: AbortSignal;
  /** What it leaves running may go on until `close`. */
  mayLinger: boolean;
}

export type Exit =
  | { type: 'exited'; code: number; stdout: string; stderr: string }
  | { type: 'failed'; why: string }
  | { type: 'interrupted' };

export type HookProcesses = ReturnType<typeof createHookProcesses>;

export function createHookProcesses() {
  const watchdog = createWatchdog(join(tmpdir(), `pawl-${randomName()}-`));
  const living = new Map<ReturnType<typeof ownProcesses>, Launch['mayLinger']>();

  async function run({ argv: [program = '', ...args], folder, env, input, ...launch }: Launch): Promise<Exit> {
    if (launch.signal?.aborted) return { type: 'interrupted' };
    const child = spawn(program, args, { cwd: folder, env: { ...env, ...watchdog.expect() }, detached: true });
    const leader = child.pid;
    watchdog.watch(leader);
    if (leader === undefined) throw (await once(child, 'error'))[0];
    // A hook need not read its input.
    child.stdin.on('error', () => {}).end(input);

    const flood = withResolver<'flood'>();
    const [stdout, stderr] = [collect(child.stdout, flood.resolve), collect(child.stderr, flood.resolve)];
    const closed = new Promise((resolve) => child.once('close', resolve));
    const exited = once(child, 'exit').finally(() => watchdog.leaderExited(leader));
    const processes = ownProcesses(leader, exited);
    living.set(processes, launch.mayLinger);
    void processes.ended.then(async () => {
      living.delete(processes);
      watchdog.forget(leader);
      await waitFor(closed, DRAIN_MS);
      for (const stream of child.stdio) stream?.destroy();
    });

    const waited = await waitFor(Promise.race([exited, flood.promise]), launch.timeoutMs, launch.signal);
    if (waited.type === 'done' && waited.value !== 'flood') {
      await waitFor(closed, DRAIN_MS);
      const [code, signal] = waited.value;
      if (code === null) return { type: 'failed', why: `was ended by ${signal}` };
      return { type: 'exited', code, stdout: stdout(), stderr: stderr() };
    }
    await processes.stop();
    if (waited.type === 'aborted') return { type: 'interrupted' };
    const why =
      waited.type === 'done'
        ? `printed more than ${formatBytes(MOST_OUTPUT_BYTES)}`
        : `timed out after ${formatDuration(launch.timeoutMs)}`;
    return { type: 'failed', why };
  }

  const unsettled = () => [...living].flatMap(([processes, mayLinger]) => (mayLinger ? [] : [processes]));

  async function end(all: ReturnType<typeof ownProcesses>[], signal?: AbortSignal): Promise<void> {
    await waitFor(Promise.all(all.map(({ ended }) => ended)), GRACE_MS, signal);
    await Promise.all(all.map(({ stop }) => stop()));
  }

  return {
    /** Never rejects. */
    run: (launch: Launch) =>
      run(launch).catch((error): Exit => ({ type: 'failed', why: `could not start (${messageOf(error)})` })),
    isSettled: () => unsettled().length === 0,
    /** Ends what could still change files after they were checked. */
    settle: (signal: AbortSignal) => end(unsettled(), signal),
    close: () => end([...living.keys()]).finally(watchdog.close),
  };
}

function collect(stream: Readable, onFlood: (what: 'flood') => void): () => string {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream.on('error', () => stream.destroy());
  stream.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes <= MOST_OUTPUT_BYTES) return void chunks.push(chunk);
    onFlood('flood');
    stream.pause();
  });
  return () => Buffer.concat(chunks).toString();
}
