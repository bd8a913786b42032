// Small models often answer as in a chat, and take the failure that follows for their code's.
import { textOf } from '../core/messages.ts';
import type { ChangedFile } from '../core/versions.ts';
import type { Run } from '../loop/run.ts';

/** A block in a language, as opposed to quoted output or a command to try. */
const CODE_BLOCK = /^```(?!(?:te?xt|console|log|output|sh|bash|shell)\b)\w.*\n(.*(?:\n(?!```).*)*)/gm;

/** Whether the model's answer has code that is in no file, and stands in place of a change. */
export function hasOnlyShownCode({ state, conversation }: Run, changes: readonly ChangedFile[]): boolean {
  const mayWrite = conversation.past().terms?.walls?.mode !== 'read-only';
  if (!mayWrite || (state.hasChangedFiles && state.proof.hasChangedSinceTold)) return false;
  const blocks = [...state.answer.matchAll(CODE_BLOCK)].map(([, code = '']) => bareLines(code));
  if (blocks.length === 0) return false;

  // A summary may quote what the model wrote, or what it read.
  const written = changes.map(({ after, isIgnored }) =>
    after && !isIgnored ? Buffer.from(after.bytes).toString() : '',
  );
  const read = conversation
    .entries()
    .map(({ message }) => (message.role === 'tool' && !message.isError ? textOf(message.content) : ''));
  const known = [...written, ...read].map(bareLines);
  return blocks.some((block) => !known.some((text) => text.includes(block)));
}

/** Without indentation, blank lines, and the numbers that `read` adds. Each line stands between two line breaks. */
function bareLines(text: string): string {
  const lines = text.split('\n').map((line) => line.replace(/^\d+\t/, '').trim());
  return ['', ...lines.filter(Boolean), ''].join('\n');
}
