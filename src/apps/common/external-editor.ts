import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { decodeDocument } from '../../core/encoding.ts';
import { usageError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';

/** `text` is what the editor left, even where it then failed: what was saved is not thrown away. */
export async function editExternally(
  draft: string,
  env: Variables,
  signal: AbortSignal,
  name = 'message.md',
): Promise<{ text: string; problem?: string }> {
  const editor = env.VISUAL?.trim() || env.EDITOR?.trim();
  if (!editor) throw usageError('No editor is set. Set VISUAL or EDITOR, as in: export EDITOR=nano');
  const folder = await mkdtemp(join(tmpdir(), 'pawl-draft-'));
  try {
    const file = join(folder, name);
    await writeFile(file, draft, { mode: 0o600 });
    // Through a shell, as git does it, since the variable may hold arguments.
    const child = spawn('/bin/sh', ['-c', `${editor} "$1"`, 'sh', file], { env, stdio: 'inherit', signal });
    const [code, endedBy] = await once(child, 'exit');
    const saved = await readFile(file).then(decodeDocument, () => undefined);
    const text = saved?.replace(/\r?\n$/, '');
    if (code !== 0) return { text: text || draft, problem: `${editor} ended with ${endedBy ?? `exit code ${code}`}.` };
    return text === undefined ? { text: draft, problem: `${editor} left no text to read.` } : { text };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
