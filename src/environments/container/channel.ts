// Talks to a bash script that stays running in the container. Starting one for each question would take 100 ms or more.
import { spawn } from 'node:child_process';
import { PawlError } from '../../core/errors.ts';
import { MIB } from '../../core/format.ts';
import { takeTurns, waitFor } from '../../core/timing.ts';
import type { Engine } from './engine.ts';

/** On the wire: any lines, then `:STATUS NOTE` on a line of its own. */
export interface Reply {
  status: number;
  note: string;
  body: string;
}

export interface Channel {
  /** Questions take turns. One that is not answered in time, or answered without end, closes the channel. */
  ask(request: string): Promise<Reply>;
  /** What the engine's client has complained of. */
  complaints(): string;
  /** Ends the script's input. Says whether the engine's client then ended by itself. */
  close(): Promise<boolean>;
}

const REPLY_DEADLINE_MS = 120_000;
const CLOSE_DEADLINE_MS = 10_000;
const MAX_REPLY_CHARS = 400 * MIB;
const TAIL_CHARS = 4096;
const LAST_LINE = /(?:^|\n):(\d+) (.*)\n$/;

export function openChannel({ program, env }: Engine, args: string[]): Channel {
  // Detached, it survives whatever kills Pawl for long enough to pass on the end of its input.
  const client = spawn(program, args, { cwd: '/', env, detached: true });
  let complaints = '';
  let received = '';
  let tail = '';
  let deliver: ((reply: Reply | undefined) => void) | undefined;
  let isOpen = true;
  const inTurn = takeTurns();

  function complain(text: string): void {
    complaints = (complaints + text).slice(-TAIL_CHARS);
  }

  function abandon(cause: string): void {
    complain(cause);
    isOpen = false;
    client.stdin.destroy();
    client.stdout.destroy();
    client.kill('SIGKILL');
    deliver?.(undefined);
  }

  const closed = new Promise((resolve) => client.on('close', resolve)).then(() => abandon(''));
  client.on('error', (error) => abandon(error.message));
  client.stdin.on('error', () => {});
  client.stderr.setEncoding('utf8').on('data', complain);
  client.stdout.setEncoding('utf8').on('data', (text: string) => {
    received += text;
    tail = (tail + text).slice(-TAIL_CHARS);
    if (received.length > MAX_REPLY_CHARS) return abandon('Its answer was too large.');
    const [line, status, note = ''] = LAST_LINE.exec(tail) ?? [];
    if (!line) return;
    deliver?.({ status: Number(status), note, body: received.slice(0, -line.length) });
    received = tail = '';
  });

  async function exchange(request: string): Promise<Reply> {
    if (isOpen) {
      const replied = new Promise<Reply | undefined>((resolve) => {
        deliver = resolve;
      });
      client.stdin.write(`${request}\n`);
      const waited = await waitFor(replied, REPLY_DEADLINE_MS);
      if (waited.type !== 'done') abandon(`It did not answer in ${REPLY_DEADLINE_MS / 1000} s.`);
      else if (waited.value) return waited.value;
    }
    const cause = complaints.trim() || 'It was stopped, or ran out of memory.';
    throw new PawlError('environment', `The container is out of reach: ${cause}\nResume the run to get a new one.`);
  }

  return {
    ask: (request) => inTurn(() => exchange(request)),
    complaints: () => complaints.trim(),
    async close() {
      client.stdin.end();
      const waited = await waitFor(closed, CLOSE_DEADLINE_MS);
      abandon('');
      return waited.type === 'done';
    },
  };
}
