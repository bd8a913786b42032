import * as z from 'zod';
import { count } from '../core/format.ts';
import type { Tool } from '../core/tool.ts';
import { givenArea, scopedArea } from './files/area.ts';
import { listFiles } from './files/list-files.ts';
import { readsPath } from './files/load-file.ts';
import { failure, makeTool, success } from './make-tool.ts';

const MAX_ENTRIES = 300;
const MAX_COUNTED_FILES = 300_000;

export function listTool(): Tool {
  return makeTool({
    name: 'list',
    description: 'List the files under a folder, by default the workspace. Skips what git ignores.',
    input: z.strictObject({
      path: z.string().optional(),
      glob: z.string().optional().describe('Such as *.test.js'),
      outline: z.boolean().optional().describe('With their definitions'),
    }),
    effect: readsPath,
    async run({ outline, ...target }, context) {
      const area = await (outline ? scopedArea : givenArea)(target, context);
      const found = await listFiles(area, MAX_COUNTED_FILES, context);
      if ('complaint' in found) return failure(found.complaint);
      const { files, isCut } = found;
      const notes = (isCut ? `\n[Stopped counting at ${files.length} files.]` : '') + area.note;
      const room = context.maxChars - 200 - area.note.length;
      if (!outline || !files.length) return success((fit(files, room) || 'No files.') + notes);
      const { folderOutline } = await import('./files/folder-outline.ts');
      return success((await folderOutline(files, room, (space) => fit(files, space), context)) + notes);
    },
  });
}

/** Every file if they fit; otherwise as deep a view as fits, with each deeper folder as one line. */
function fit(files: string[], maxChars: number): string {
  const paths = files.map((file) => file.split('/'));
  const deepest = paths.reduce((most, parts) => Math.max(most, parts.length), 0);
  const fits = (entries: string[]) => entries.length <= MAX_ENTRIES && entries.join('\n').length <= maxChars;
  if (fits(files)) return files.join('\n');

  let depth = 1;
  while (depth < deepest && entriesAt(paths, depth).length === 1) depth++;
  while (fits(entriesAt(paths, depth + 1))) depth++;
  const all = entriesAt(paths, depth);
  const shown = all.slice(0, MAX_ENTRIES);
  while (!fits(shown)) shown.pop();
  const omitted = shown.length < all.length ? ` ${all.length - shown.length} more entries are not shown.` : '';
  return `${shown.join('\n')}\n[${files.length} files in all.${omitted} Give a path or a glob to see more.]`;
}

function entriesAt(paths: string[][], depth: number): string[] {
  const sizes = new Map<string, number>();
  for (const parts of paths) {
    const entry = parts.slice(0, depth).join('/') + (parts.length > depth ? '/' : '');
    sizes.set(entry, (sizes.get(entry) ?? 0) + 1);
  }
  return [...sizes].map(([entry, size]) => (entry.endsWith('/') ? `${entry} (${count(size, 'file')})` : entry));
}
