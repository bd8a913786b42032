import { createCapture } from '../../context/capture.ts';
import type { RunningCommand } from '../../core/environment.ts';
import { formatBytes, KIB } from '../../core/format.ts';
import type { ToolContext } from '../../core/tool.ts';

/** Linux refuses a single argument of 128 KiB. */
const MAX_COMMAND_BYTES = 120 * KIB;
/** A watcher gets a feel for the output, not a copy of a flood. */
const MAX_LIVE_BYTES = 64 * KIB;
/** Room for the line that says how the command ended. */
const STATUS_CHARS = 300;

export interface ShellCommand extends RunningCommand {
  text: string;
  /** The output since the last call, shaped for the model. */
  takeOutput(): string;
  /** Stops showing output live, once the call that started the command has returned. */
  mute(): void;
}

/** Starts a fresh shell for one command. The `bash` tool and the checks both run this way. */
export async function startShell(text: string, context: Omit<ToolContext, 'signal'>): Promise<ShellCommand> {
  if (Buffer.byteLength(text) > MAX_COMMAND_BYTES) {
    throw new Error(`A command may be at most ${formatBytes(MAX_COMMAND_BYTES)}. Write a script and run that.`);
  }
  const newCapture = () => createCapture(context.files, context.maxChars - STATUS_CHARS);
  const decoder = new TextDecoder();
  let capture = newCapture();
  let liveRoom = MAX_LIVE_BYTES;

  const running = await context.environment.start(['bash', '-c', '--', text], (chunk) => {
    capture.push(chunk);
    if (liveRoom > 0) context.onOutput(decoder.decode(chunk.subarray(0, liveRoom), { stream: true }));
    liveRoom -= chunk.length;
  });
  return {
    ...running,
    text,
    takeOutput() {
      const output = capture.finish().trimEnd();
      capture = newCapture();
      return output;
    },
    mute() {
      liveRoom = 0;
    },
  };
}
