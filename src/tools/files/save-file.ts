import { encodeText, findUnencodable, PLAIN_UTF8, type TextFile } from '../../core/encoding.ts';
import type { ToolContext, ToolResult } from '../../core/tool.ts';
import type { LoadedFile } from './load-file.ts';

interface Saved {
  file: LoadedFile;
  wrote: ToolResult['wrote'];
}

/** Writes text in the old file's encoding. */
export async function saveText(
  path: string,
  text: string,
  old: (LoadedFile & TextFile) | undefined,
  { environment, announceWrite }: ToolContext,
): Promise<Saved> {
  const unencodable = old && findUnencodable(text, old);
  if (unencodable) {
    const cause = `The file is in an 8-bit encoding (read as Windows-1252) that cannot safely hold "${unencodable}"`;
    throw new Error(`${cause}, so nothing was written. Use an escape sequence or a plainer character.`);
  }
  const bytes = encodeText(text, old ?? PLAIN_UTF8);
  await announceWrite(path, old?.bytes, bytes);
  if ((await environment.stat(path))?.version !== old?.version) {
    throw new Error('Something else changed the file just now, so nothing was written. Read it again.');
  }
  await environment.writeFile(path, bytes);
  const version = (await environment.stat(path))?.version ?? '';
  return { file: { path, bytes, version }, wrote: { path } };
}
