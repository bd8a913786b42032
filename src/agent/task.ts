import { usageError } from '../core/errors.ts';
import { formatBytes, KIB } from '../core/format.ts';

export const MAX_TASK_BYTES = 256 * KIB;

export const taskTooLarge = () =>
  usageError(
    `The task is over the limit of ${formatBytes(MAX_TASK_BYTES)}. Put the text in a file, and name that file.`,
  );

export function checkTask(task: unknown): void {
  if (typeof task !== 'string' || !task.trim()) throw usageError('The task is empty. Say what Pawl should do.');
  if (Buffer.byteLength(task) > MAX_TASK_BYTES) throw taskTooLarge();
}
