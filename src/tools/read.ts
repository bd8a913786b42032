import * as z from 'zod';
import { abbreviateJson } from '../context/abbreviate-json.ts';
import { WHOLE_BYTES } from '../context/capture.ts';
import { decodeText } from '../core/encoding.ts';
import { count } from '../core/format.ts';
import type { Tool, ToolResult } from '../core/tool.ts';
import { hasOutline } from '../syntax/source/languages.ts';
import { fitOutline } from './files/file-outline.ts';
import { lineBreakOf } from './files/lines.ts';
import { loadFile, readsPath } from './files/load-file.ts';
import type { SeenFiles } from './files/seen-files.ts';
import { failure, makeTool, success } from './make-tool.ts';

const MAX_LINE_CHARS = 2000;
/** Room for the notes at the end of a page. */
const NOTE_CHARS = 300;

const input = z.strictObject({
  path: z.string().min(1),
  offset: z.int().min(0).optional().describe('First line, from 1'),
  limit: z.int().min(1).optional().describe('Number of lines'),
  column: z.int().min(1).optional().describe('First character, for very long lines'),
  outline: z.boolean().optional().describe('Only its definitions'),
});
type Args = z.infer<typeof input>;

export function readTool(seen: SeenFiles): Tool {
  return makeTool({
    name: 'read',
    description: 'Read a text file, with line numbers, or look at an image. Long files come in pages.',
    input,
    effect: readsPath,
    async run(args, { environment, maxChars, redactor }) {
      const file = await loadFile(args.path, environment);
      if (!file) return failure(`${args.path} does not exist. Use list or search to find the file.`);
      const raw = decodeText(file.bytes)?.text;
      if (raw === undefined) return (await import('./files/binary-file.ts')).describeBinary(args.path, file.bytes);

      // Before it is cut into pages, which could split a secret.
      const text = redactor.text(raw);
      const room = maxChars - NOTE_CHARS;
      const outline =
        args.outline && ((await outlineFor(file.path, text, args, room)) ?? jsonOutline(text, args, room));
      // It shows too little of the file to count as reading it.
      if (outline) return success(outline);
      const json = jsonOutline(text, args, room);
      const result = json ? success(json) : await pageWithOutline(file.path, text, args, room);
      return result.isError ? result : { ...result, saw: seen.remember(file) };
    },
  });
}

const hasRange = ({ offset, limit, column }: Args) => (offset ?? limit ?? column) !== undefined;

/** Of the definitions that touch the lines asked for. Undefined where there are none. */
async function outlineFor(path: string, text: string, { offset, limit = Infinity }: Args, room: number) {
  if (!hasOutline(path)) return undefined;
  const { outlineOf } = await import('../syntax/source/outline.ts');
  const from = offset || 1;
  const definitions = (await outlineOf(path, text)).filter(({ first, last }) => last >= from && first < from + limit);
  return definitions.length ? fitOutline(definitions, room) : undefined;
}

/** A file that takes several pages starts with its outline, so that the next read can go straight to its place. */
async function pageWithOutline(path: string, text: string, args: Args, room: number): Promise<ToolResult> {
  if (args.outline) return page(text, args, room, '[There is no outline of this, so here is the text.]\n').result;
  const { result, isCut } = page(text, args, room);
  const outline = isCut && !hasRange(args) && (await outlineFor(path, text, args, (room * 2) / 3));
  if (!outline) return result;
  const preface = `[A long file. Its outline, with line ranges:]\n${outline}\n[Its start:]\n`;
  return page(text, args, Math.min(room, preface.length + Math.floor(room / 3)), preface).result;
}

function jsonOutline(text: string, args: Args, room: number) {
  if (hasRange(args) || text.length <= room || text.length > WHOLE_BYTES) return undefined;
  const outline = abbreviateJson(text, room);
  const note = '[This JSON is abbreviated: "…" marks what was left out. Read with offset 1 for the exact text.]';
  return outline ? `${outline}\n${note}` : undefined;
}

function page(text: string, args: Args, space: number, preface = ''): { result: ToolResult; isCut?: boolean } {
  if (text === '') return { result: success(`${args.path} is empty.`) };
  const room = space - preface.length;
  const { offset, limit = Infinity, column = 1 } = args;
  const first = offset || 1;
  // A reader who asks for a column is paging through a long line, and wants as much of it as fits.
  const width = Math.min(args.column ? Infinity : MAX_LINE_CHARS, room - 100);
  const shown: string[] = [];
  let left = room;
  let total = 0;
  const lineBreak = lineBreakOf(text);
  for (let start = 0; start < text.length; ) {
    const found = text.indexOf(lineBreak, start);
    const end = found < 0 ? text.length : found;
    if (++total >= first && shown.length < limit && left > 0) {
      const line = `${total}\t${windowOf(text.slice(start, text[end - 1] === '\r' ? end - 1 : end), column, width)}`;
      left -= line.length + 1;
      if (left >= 0) shown.push(line);
    }
    start = end + 1;
  }
  if (first > total) return { result: failure(`${args.path} has only ${count(total, 'line')}.`) };
  const last = first + shown.length - 1;
  if (last < total) shown.push(`[Lines ${first} to ${last} of ${total}. Go on with offset ${last + 1}.]`);
  return { result: success(preface + shown.join('\n')), isCut: last < total };
}

function windowOf(line: string, column: number, width: number): string {
  const end = column - 1 + width;
  const rest = line.length > end ? ` [… the line has ${line.length} characters; go on with column ${end + 1}]` : '';
  return line.slice(column - 1, end) + rest;
}
