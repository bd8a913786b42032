// Keeps a change from breaking a file that parsed. The grammar can be wrong, so the same change passes the second time.

import type { ToolContext, ToolResult } from '../../core/tool.ts';
import { sha256 } from '../../journal/blobs.ts';
import { hasSyntaxCheck } from '../../syntax/source/languages.ts';
import { success } from '../make-tool.ts';

interface Change {
  /** As the model wrote it. */
  name: string;
  /** Absolute, links resolved. */
  path: string;
  before: string | undefined;
  after: string;
}

/** A `note` is for the end of the result, and is empty where all is well. */
type Passage = { refusal: string } | { note: string };

/** No program prints what a write returns, so a syntax error is also a note for the model. */
export const written = (message: string, { note }: { note: string }): ToolResult => ({
  ...success(message + note),
  notes: note ? [`[${message}${note}]`] : undefined,
});

export function createSyntaxGate() {
  /** The last refused change to each file. */
  const refused = new Map<string, string>();

  return async ({ name, path, before, after }: Change, { redactor }: ToolContext): Promise<Passage> => {
    const lastRefused = refused.get(path);
    refused.delete(path);
    if (!hasSyntaxCheck(path)) return { note: '' };
    const { newSyntaxError } = await import('../../syntax/source/check.ts');
    const error = await newSyntaxError(path, before, after, (text) => redactor.text(text));
    if (!error) return { note: '' };

    const place = `syntax error at line ${error.line}, column ${error.column}: ${error.message}.`;
    if (!before?.trim()) return { note: ` It seems to have a ${place}\n${error.excerpt}` };
    const change = sha256(Buffer.from(`${before}\0${after}`));
    if (change === lastRefused) return { note: ` As you insisted, it was written despite a ${place}` };
    refused.set(path, change);
    const advice = 'Correct it. If the code is right as it is, send the very same call again and it will be written.';
    return {
      refusal: `${name} was not changed: that would add a ${place} It would read:\n${error.excerpt}\n${advice}`,
    };
  };
}
