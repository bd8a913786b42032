import { basename, dirname, resolve } from 'node:path';
import { decodeText } from '../../core/encoding.ts';
import { count, KIB, MIB } from '../../core/format.ts';
import type { ToolContext } from '../../core/tool.ts';
import type { Definition } from '../../syntax/source/definitions.ts';
import { hasOutline } from '../../syntax/source/languages.ts';
import { outlineOf } from '../../syntax/source/outline.ts';
import { outlineLines } from './file-outline.ts';

const MAX_FILES = 1000;
/** Larger files are mostly generated. */
const MAX_FILE_BYTES = 512 * KIB;
const MAX_TOTAL_BYTES = 4 * MIB;
const NOTE_CHARS = 200;
const NARROW = 'Give a path or a glob for more detail.';

interface Outlined {
  path: string;
  /** Undefined where the file was too large, or could not be read. */
  definitions?: Definition[];
}

/** In as much detail as fits. Where not even a name for each file would, nothing is read and `listing` stands in. */
export async function folderOutline(
  files: string[],
  room: number,
  listing: (room: number) => string,
  context: ToolContext,
): Promise<string> {
  const sources = files.filter(hasOutline);
  const space = room - NOTE_CHARS;
  if (!sources.length) return `${listing(space)}\n[No file here is of a kind that has an outline.]`;
  const namesOnly = () => `${listing(space)}\n[Too many files to outline at once.]`;
  const bare = sources.map((path) => ({ path }));
  if (sources.length > MAX_FILES || byFolder(bare, 0).length > space / 2) return namesOnly();

  const outlined = await outlineAll(sources, context);
  const skipped = outlined.filter(({ definitions }) => !definitions).length;
  const notes = [
    skipped ? `Too large or unreadable: ${count(skipped, 'file')}.` : '',
    files.length > sources.length ? `Not shown: ${count(files.length - sources.length, 'file')} of other kinds.` : '',
  ];
  const views = [
    () => byFile(outlined, Infinity),
    () => byFile(outlined, 1),
    () => byFile(outlined, 0),
    ...[Infinity, 12, 6, 3, 2, 1].map((most) => () => byFolder(outlined, most)),
  ];
  for (const [index, view] of views.entries()) {
    const text = view();
    const note = [...notes, index ? NARROW : ''].filter(Boolean).join(' ');
    if (text.length <= space) return note ? `${text}\n[${note}]` : text;
  }
  return namesOnly();
}

async function outlineAll(paths: string[], { environment, redactor, signal }: ToolContext): Promise<Outlined[]> {
  const outlined: Outlined[] = paths.map((path) => ({ path }));
  const sized = [];
  for (const file of outlined) {
    signal.throwIfAborted();
    const info = await environment.stat(resolve(environment.root, file.path)).catch(() => undefined);
    if (info?.kind === 'file' && info.size <= MAX_FILE_BYTES) sized.push({ file, size: info.size });
  }
  let left = MAX_TOTAL_BYTES;
  // Small files first, so that the limit leaves out the fewest.
  for (const { file, size } of sized.sort((a, b) => a.size - b.size)) {
    signal.throwIfAborted();
    left -= size;
    if (left < 0) break;
    const bytes = await environment.readFile(resolve(environment.root, file.path)).catch(() => undefined);
    const text = bytes && decodeText(bytes)?.text;
    // Redacted first, since a signature that is cut short could split a secret.
    if (text !== undefined) file.definitions = await outlineOf(file.path, redactor.text(text));
  }
  return outlined;
}

function byFile(files: Outlined[], maxDepth: number): string {
  return files
    .map(({ path, definitions = [] }) => [path, ...outlineLines(definitions, maxDepth, 'signature')].join('\n  '))
    .join('\n');
}

/** One line a file, with the names of its `most` longest definitions. */
function byFolder(files: Outlined[], most: number): string {
  const folders = new Map<string, string>();
  for (const { path, definitions = [] } of files) {
    const outermost = definitions.filter(({ depth }) => depth === 0);
    const longest = new Set(outermost.toSorted((a, b) => b.last - b.first - (a.last - a.first)).slice(0, most));
    const names = outermost.filter((it) => longest.has(it)).map(({ name }) => name);
    const more = outermost.length > most ? ` +${outermost.length - most}` : '';
    const line = `\n  ${basename(path)}${names.length ? `: ${names.join(', ')}${more}` : ''}`;
    folders.set(dirname(path), (folders.get(dirname(path)) ?? '') + line);
  }
  return [...folders].map(([folder, lines]) => `${folder}/${lines}`).join('\n');
}
