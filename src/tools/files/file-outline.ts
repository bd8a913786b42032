import { count } from '../../core/format.ts';
import type { Definition } from '../../syntax/source/definitions.ts';

const NOTE_CHARS = 120;

export function outlineLines(definitions: Definition[], maxDepth: number, label: 'signature' | 'name'): string[] {
  return definitions
    .filter(({ depth }) => depth <= maxDepth)
    .map((it) => `${'  '.repeat(it.depth)}${it.first}${it.last > it.first ? `-${it.last}` : ''} ${it[label]}`);
}

/** In as much detail as fits. Names with their lines are worth more than signatures, since they say where to read. */
export function fitOutline(definitions: Definition[], room: number): string {
  const top = definitions.reduce((least, { depth }) => Math.min(least, depth), Infinity);
  const views = [
    [Infinity, 'signature', ''],
    [top + 1, 'signature', '\n[Inner definitions are left out.]'],
    [top + 1, 'name', '\n[Names only.]'],
    [top, 'name', '\n[Outermost names only.]'],
  ] as const;
  for (const [maxDepth, label, note] of views) {
    const view = outlineLines(definitions, maxDepth, label).join('\n') + note;
    if (view.length <= room) return view;
  }
  let left = room - NOTE_CHARS;
  const shown = outlineLines(definitions, top, 'name').filter((line) => {
    left -= line.length + 1;
    return left >= 0;
  });
  const rest = definitions.filter(({ depth }) => depth === top).slice(shown.length);
  const note = `[${count(rest.length, 'more definition')}. Go on with outline and offset ${rest[0]?.first}.]`;
  return [...shown, note].join('\n');
}
