import type { ToolContext } from '../../core/tool.ts';
import type { Area } from './area.ts';
import { ripgrep } from './ripgrep.ts';

/** `isCut`: there are more than `most`, and these are the first. */
export async function listFiles(
  area: Area,
  most: number,
  context: ToolContext,
): Promise<{ files: string[]; isCut: boolean } | { complaint: string }> {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  const files: string[] = [];
  let rest = '';
  const exitCode = await ripgrep(['--files', '--null', '--no-messages'], area.target, context, (chunk) => {
    const names = (rest + decoder.decode(chunk, { stream: true })).split('\0');
    rest = names.pop() ?? '';
    for (const name of names.map((it) => it.replace(/^\.\//, ''))) if (area.has(name)) files.push(name);
    return files.length <= most;
  });
  // Names end in a NUL, so anything after the last one is a complaint.
  return rest.trim() && !files.length ? { complaint: rest.trim() } : { files, isCut: exitCode === undefined };
}
