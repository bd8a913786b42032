import { clip } from '../../core/format.ts';
import { fold, type Line } from './lines.ts';

const MAX_SHOWN_LINES = 30;
const MAX_COMPARED_CHARS = 300;
/** Comparing more would hold up the run for seconds, deaf to Ctrl+C. */
const MAX_COMPARED_LINES = 100_000;

/** Shows the stretch of the file most like the text that was not found, and where the two first differ. */
export function describeNearest(lines: readonly Line[], wanted: string): string | undefined {
  if (lines.length > MAX_COMPARED_LINES) return 'The file is too long to look for the nearest text. Use search.';
  const wantedLines = wanted
    .replace(/^\n+|\n+$/g, '')
    .split('\n')
    .slice(0, MAX_SHOWN_LINES);
  const first = nearestStart(lines, wantedLines);
  if (first === undefined) return undefined;
  const stretch = lines.slice(first, first + wantedLines.length).map(({ text }) => text);
  const shown = stretch.map((text, i) => `${first + i + 1}\t${clip(text, 500)}`);
  const differing = stretch.findIndex((text, i) => text !== wantedLines[i]);
  const quoted = (text = '') => JSON.stringify(clip(text, 500));
  const difference = [
    `Line ${first + differing + 1} is ${quoted(stretch[differing])}`,
    `but old_text has ${quoted(wantedLines[differing])}`,
  ];
  return ['The nearest text is:', ...shown, ...(differing < 0 ? [] : difference)].join('\n');
}

/** Each line of the file votes for the starts that would put it opposite a wanted line with the same trigrams. */
function nearestStart(lines: readonly Line[], wanted: string[]): number | undefined {
  const holders = new Map<string, number[]>();
  const sizes = wanted.map((line, index) => {
    const trigrams = trigramsOf(line);
    for (const trigram of trigrams) holders.set(trigram, [...(holders.get(trigram) ?? []), index]);
    return trigrams.size;
  });
  const votes = new Float64Array(lines.length);
  for (const [at, { text }] of lines.entries()) {
    const trigrams = trigramsOf(text);
    for (const trigram of trigrams) {
      for (const index of holders.get(trigram) ?? []) {
        const start = Math.max(0, at - index);
        votes[start] = (votes[start] ?? 0) + 1 / (trigrams.size + (sizes[index] ?? 0));
      }
    }
  }
  const most = votes.reduce((a, b) => Math.max(a, b), 0);
  return most > 0 ? votes.indexOf(most) : undefined;
}

function trigramsOf(line: string): Set<string> {
  const text = ` ${fold(line.slice(0, MAX_COMPARED_CHARS)).toLowerCase()} `;
  const trigrams = new Set<string>();
  for (let i = 0; i + 3 <= text.length; i++) trigrams.add(text.slice(i, i + 3));
  return trigrams;
}
