// A local server's process. The SDK's own transport would leave its children behind, and outlive a killed Pawl.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { attempt, codeOf } from '../../core/errors.ts';
import { KIB } from '../../core/format.ts';
import { waitFor } from '../../core/timing.ts';
import { ownProcesses } from '../../environments/processes.ts';
import { randomName } from '../../environments/random-name.ts';
import { createWatchdog } from '../../environments/watchdog.ts';
import type { Local } from './definition.ts';
import type { Launch } from './launch.ts';
import { createLineReader } from './lines.ts';

/** What a program needs to find its files, and `npx` or `uvx` to reach a registry. */
const INHERITED =
  /^(HOME|LOGNAME|PATH|SHELL|TERM|USER|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+_(HOME|DIR)|(HTTPS?|NO)_PROXY|(https?|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/;
const STDERR_CHARS = 16 * KIB;
/** For the last output after an exit, and for an exit after the end of input. */
const LINGER_MS = 250;

export interface ProcessEvents {
  /** Throws for what is no message. */
  parse(message: object): JSONRPCMessage;
  onTooLarge(): void;
  /** `how` completes "it …". */
  onExit(how: string, stderr: string): void;
}

export function stdioTransport(local: Local, launch: Launch, events: ProcessEvents): Transport {
  let write = (_: string) => {};
  let stop = async () => {};
  let stopping: Promise<void> | undefined;

  async function start(): Promise<void> {
    const cwd = resolve(launch.folder, local.cwd ?? '.');
    if (!existsSync(cwd)) throw new Error(`there is no folder ${cwd}`);
    const inherited = Object.entries(launch.env).filter(([name]) => INHERITED.test(name));
    const watchdog = createWatchdog(resolve(tmpdir(), `pawl-${randomName()}-`));
    const env = { ...Object.fromEntries(inherited), ...local.env, ...watchdog.expect() };
    // Detached, it leads a session: Ctrl+C does not reach it, and its descendants can be found.
    const child = spawn(local.command, local.args, { cwd, env, detached: true });
    const leader = child.pid;
    watchdog.watch(leader);
    if (leader === undefined) {
      watchdog.close();
      throw new Error(whyNotStarted(local.command, (await once(child, 'error'))[0]));
    }

    let stderr = '';
    const deliver = (message: object) => attempt(() => transport.onmessage?.(events.parse(message)));
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.on('error', () => {});
    child.stdout.on('data', createLineReader(deliver, events.onTooLarge));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-STDERR_CHARS);
    });
    const drained = new Promise((done) => child.once('close', done));
    const exited = once(child, 'exit');
    const processes = ownProcesses(leader, exited);
    void exited.then(async ([code, signal]) => {
      watchdog.leaderExited(leader);
      await waitFor(drained, LINGER_MS);
      events.onExit(signal ? `was ended by ${signal}` : `exited with code ${code}`, stderr);
    });

    write = (line) => child.stdin.write(line);
    stop = async () => {
      child.stdin.end();
      await waitFor(exited, LINGER_MS);
      await processes.stop();
      watchdog.close();
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    };
  }

  const transport: Transport = {
    start,
    send: async (message) => write(`${JSON.stringify(message)}\n`),
    close: () => (stopping ??= stop().then(() => transport.onclose?.())),
  };
  return transport;
}

function whyNotStarted(command: string, error: unknown): string {
  if (codeOf(error) !== 'ENOENT') return `${command} could not be run (${codeOf(error)})`;
  if (/\s/.test(command)) return 'no program has the name in "command". Put its arguments in "args"';
  return `the program ${command} was not found`;
}
