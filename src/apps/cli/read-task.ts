import { checkTask, MAX_TASK_BYTES, taskTooLarge } from '../../agent/task.ts';
import { decodeDocument } from '../../core/encoding.ts';
import { usageError } from '../../core/errors.ts';
import type { Flags } from './flags.ts';

export const readsStdin = (flags: Flags) => flags.has('stdin') || flags.positionals.join(' ') === '-';

/** Standard input is read only when asked for: a caller may leave it open and never write to it. */
export async function readTask(flags: Flags): Promise<string> {
  const typed = flags.positionals.join(' ');
  if (!typed.trim() && !flags.has('stdin')) throw usageError('Give a task, as in: pawl run "make the date tests pass"');
  const input = readsStdin(flags) ? await readStdin() : '';
  const attached = input.trim() ? `\n\nAttached input:\n${input}` : '';
  const task = typed === '-' || !typed.trim() ? input : typed + attached;
  checkTask(task);
  return task;
}

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    // Twice the limit is over it in any encoding, so endless input is refused without waiting for its end.
    if (size > 2 * MAX_TASK_BYTES + 2) throw taskTooLarge();
    chunks.push(chunk);
  }
  const text = decodeDocument(Buffer.concat(chunks));
  if (text === undefined)
    throw usageError('Standard input is not text. Save it in a file, and name that file in the task.');
  return text.trimEnd();
}
