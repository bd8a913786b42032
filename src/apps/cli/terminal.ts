// The only way out to the screen. Text from models, files and commands passes through here and stays text.

import { codeOf, messageOf } from '../../core/errors.ts';
import { escaped } from '../../core/format.ts';
import { visible } from '../common/text.ts';

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Style = keyof typeof STYLES;

export type Screen = ReturnType<typeof screen>;

function screen(name: 'stdout' | 'stderr') {
  let opened: NodeJS.WriteStream | undefined;
  let fault: unknown;
  let isMidLine = false;

  // Opened on first use, which a run with --json may never make of stderr.
  function stream(): NodeJS.WriteStream {
    opened ??= process[name].on('error', (error) => {
      // A reader that has gone, as `head` does, is no reason to stop a run.
      if (codeOf(error) !== 'EPIPE') fault ??= error;
    });
    return opened;
  }

  const isTerminal = () => stream().isTTY === true;
  const canRedraw = () => isTerminal() && process.env.TERM !== 'dumb';
  const raw = (data: string | Uint8Array) => void stream().write(data);

  function write(text: string, style?: Style): void {
    if (!text) return;
    const isStyled = style && canRedraw() && !process.env.NO_COLOR;
    raw(isStyled ? `\x1b[${STYLES[style]}m${visible(text)}\x1b[0m` : visible(text));
    isMidLine = !text.endsWith('\n');
  }

  function endLine(): void {
    if (isMidLine) write('\n');
  }

  return {
    write,
    endLine,
    /** Starts on a fresh line, and ends it. */
    line(text: string, style?: Style) {
      endLine();
      write(text, style);
      write('\n');
    },
    /** Keeps what is written until the process next waits, so that the reader is woken once, and not ahead of the work. */
    gather() {
      const out = stream();
      if (out.writableCorked) return;
      out.cork();
      setImmediate(() => out.uncork());
    },
    /** Replaces the unfinished line. */
    redraw(text: string) {
      raw('\r\x1b[K');
      write(text.slice(0, (stream().columns || 80) - 1));
    },
    /** The user's Enter key has ended the line. */
    lineEnded() {
      isMidLine = false;
    },
    raw,
    isTerminal,
    canRedraw,
    backlogBytes: () => stream().writableLength,
    /** Whether all output could be written. */
    async drained(): Promise<boolean> {
      if (opened) await new Promise((done) => opened?.write('', () => setImmediate(done)));
      return fault === undefined;
    },
    fault: () => new Error(`Cannot write to ${name}: ${messageOf(fault)}`),
  };
}

export const stdout = screen('stdout');
export const stderr = screen('stderr');

/** Escaped characters can only be inside strings, where the escape is JSON too. Some readers split lines at U+2028. */
/** Each line is public. The listing in api.txt finds them by their `type`, which therefore stays a literal. */
export function printJson<Type extends string, Line extends { type: Type }>(value: Line): void {
  stdout.write(`${JSON.stringify(value).replace(/[\u2028\u2029]/g, escaped)}\n`);
}

export function warn(...messages: string[]): void {
  for (const message of messages) stderr.line(`Warning: ${message}`, 'yellow');
}
