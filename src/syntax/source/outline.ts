import { clip } from '../../core/format.ts';
import { type Definition, definitionsIn, MAX_SIGNATURE_CHARS } from './definitions.ts';
import { isGrammar, languageOf } from './languages.ts';
import { MAX_SOURCE_CHARS, withTree } from './parser.ts';

/** In the file's order. Empty where the language is unknown, or the file is too large to parse. */
export async function outlineOf(path: string, source: string): Promise<Definition[]> {
  if (source.length > MAX_SOURCE_CHARS) return [];
  const language = languageOf(path);
  // A lone CR ends a line only in a file that has no LF.
  const text = source.includes('\n') ? source : source.replaceAll('\r', '\n');
  if (language === 'markdown') return headingsIn(text);
  return (isGrammar(language) && (await withTree(language, text, (root) => definitionsIn(root, text)))) || [];
}

function headingsIn(text: string): Definition[] {
  const lines = text.trimEnd().split(/\r?\n/);
  const afterFrontMatter = lines[0] === '---' ? lines.indexOf('---', 1) + 1 : 0;
  const headings: Definition[] = [];
  const open: { level: number; heading: Definition }[] = [];
  let fence: string | undefined;
  for (const [index, line] of lines.entries()) {
    if (index < afterFrontMatter) continue;
    const mark = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line.slice(0, 200))?.[1];
    if (fence && line.trim() === mark && mark.startsWith(fence)) fence = undefined;
    else fence ??= mark;
    const level = fence || mark ? 0 : levelOf(line, lines[index + 1] ?? '');
    if (!level) continue;
    for (let last = open.at(-1); last && last.level >= level; last = open.at(-1)) {
      last.heading.last = index;
      open.pop();
    }
    const name = clip(line.replace(/^ *#+/, '').trim(), MAX_SIGNATURE_CHARS);
    const signature = `${'#'.repeat(level)} ${name}`;
    const heading = { name, signature, first: index + 1, last: lines.length, depth: open.length };
    headings.push(heading);
    open.push({ level, heading });
  }
  return headings;
}

/** Zero for a line that is no heading. */
function levelOf(line: string, next: string): number {
  const hashes = /^ {0,3}(#{1,6})\s+\S/.exec(line)?.[1];
  if (hashes) return hashes.length;
  if (!/^[\p{L}\p{N}`]/u.test(line)) return 0;
  return /^=+\s*$/.test(next) ? 1 : /^--+\s*$/.test(next) ? 2 : 0;
}
