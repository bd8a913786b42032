import * as z from 'zod';
import type { Tool } from '../core/tool.ts';
import { scopedArea } from './files/area.ts';
import { readsPath } from './files/load-file.ts';
import { ripgrep } from './files/ripgrep.ts';
import { createSearchReader, RIPGREP_FAILED, type SearchLine, searchFlags } from './files/search-lines.ts';
import { failure, makeTool, success } from './make-tool.ts';

const MAX_MATCHES = 200;
/** Between one match's context and the next's. */
const GAP = '--';

export function searchTool(): Tool {
  return makeTool({
    name: 'search',
    description: 'Search file contents with a regular expression (ripgrep syntax). Skips what git ignores.',
    input: z.strictObject({
      pattern: z.string().min(1),
      path: z.string().optional(),
      glob: z.string().optional().describe('Such as *.ts'),
      context: z.int().min(0).max(20).optional().describe('Lines around each match'),
    }),
    effect: readsPath,
    async run({ pattern, context: around = 0, ...target }, context) {
      const read = createSearchReader();
      const area = await scopedArea(target, context);
      const shown: string[] = [];
      let matches = 0;
      let room = context.maxChars - 200 - area.note.length;

      function take(line: SearchLine): boolean {
        if (line.type !== 'other' && !area.has(line.path)) return true;
        if (line.type === 'other' && line.text === GAP && (shown.at(-1) ?? GAP) === GAP) return true;
        const mark = line.type === 'match' ? ':' : '-';
        const text = line.type === 'other' ? line.text : `${line.path}${mark}${line.number}${mark}${line.text}`;
        room -= text.length + 1;
        if (room < 0 || (line.type === 'match' && matches === MAX_MATCHES)) return false;
        if (line.type === 'match') matches++;
        shown.push(text);
        return true;
      }

      const flags = searchFlags(pattern, around);
      const exitCode = await ripgrep(flags, area.target, context, (chunk) => read(chunk).every(take));
      if (shown.at(-1) === GAP) shown.pop();
      if (exitCode === RIPGREP_FAILED && matches === 0) return failure(shown.join('\n'));
      if (exitCode === undefined) shown.push(`[Truncated after ${matches} matches. Narrow the pattern, path or glob.]`);
      return success((shown.join('\n') || 'No matches.') + area.note);
    },
  });
}
