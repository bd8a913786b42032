// The formats of an export, and the endings of file names that stand for them.
import { extname } from 'node:path';
import type { Machine } from '../../../agent/runs/run-diff.ts';
import type { Store } from '../../../core/store.ts';
import type { Warn } from './run-tree.ts';

export const FORMATS = {
  html: ['.html', '.htm'],
  markdown: ['.md'],
  atif: ['.json'],
  patch: ['.patch', '.diff'],
  audit: ['.jsonl'],
} as const;

export type Format = keyof typeof FORMATS;

export const isFormat = (word: string): word is Format => Object.hasOwn(FORMATS, word);

/** By its ending, and Markdown for any other. */
export function formatOfFile(path: string): Format {
  const fits = (format: Format) => FORMATS[format].some((ending) => ending === extname(path).toLowerCase());
  return Object.keys(FORMATS).filter(isFormat).find(fits) ?? 'markdown';
}

/** HTML is the viewer's to make, and that is an app of its own. */
export async function exportRun(
  format: Exclude<Format, 'html'>,
  { store, folders, env }: Machine & { store: Store },
  runId: string,
  warn: Warn,
): Promise<string> {
  switch (format) {
    case 'markdown':
      return (await import('./markdown.ts')).exportMarkdown(store, runId, warn);
    case 'atif':
      return (await import('./atif.ts')).exportAtif(store, runId, warn);
    case 'patch':
      return (await import('./patch.ts')).exportPatch(store, runId, { folders, env }, warn);
    case 'audit':
      return (await import('./audit.ts')).exportAudit(store, runId, warn);
  }
}
