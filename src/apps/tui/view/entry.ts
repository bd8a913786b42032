// Lays out each kind of entry, and spaces them.
import { count, formatDuration } from '../../../core/format.ts';
import { skillIn } from '../../../extensions/skills/heading.ts';
import { clipTo, unstyled, widthOf } from '../screen/width.ts';
import { lineUp, measureColumns } from './columns.ts';
import { renderPatch } from './diff.ts';
import { beside, DOT, harmlessLine, type Look, marked, paint, wrapped } from './layout.ts';
import type { Piece } from './markdown/pieces.ts';
import { type Carry, NO_CARRY, renderMarkdown, renderPieces } from './markdown/render.ts';
import { renderReceipt } from './receipt.ts';
import type { Entry } from './state.ts';
import { renderStep } from './step.ts';

type Of<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

/** What the next entry needs to know of those before it. */
export interface Flow {
  /** One-line steps stand together, and so do remarks. All else has a blank row around it. */
  last: 'nothing' | 'step' | 'reply' | 'remark' | 'other';
  carry: Carry;
}

export const TOP: Flow = { last: 'nothing', carry: NO_CARRY };
const SAID_LINES = 30;
const KINDS: Partial<Record<Entry['type'], Flow['last']>> = {
  step: 'step',
  reply: 'reply',
  note: 'remark',
  warning: 'remark',
  progress: 'remark',
  activity: 'step',
};

export function renderEntries(entries: readonly Entry[], before: Flow, look: Look): [string[], Flow] {
  let { last, carry } = before;
  const rows = entries.flatMap((entry) => {
    if (entry.type === 'reply' && entry.isFirst) carry = NO_CARRY;
    const goesOn = entry.type === 'reply' && carry.hasRows;
    let own: string[];
    try {
      if (entry.type === 'reply') [own, carry] = renderReply(entry, carry, look);
      else own = renderEntry(entry, look);
    } catch {
      // A fault in a layout, or in a library that it uses, must not end the conversation.
      own = renderBare(entry, carry, look);
      if (entry.type === 'reply') carry = { hasRows: true };
    }
    if (!own.length) return [];
    const kind = KINDS[entry.type] ?? 'other';
    const isClose = last === 'nothing' || (kind === last && (kind === 'reply' ? goesOn : kind !== 'other'));
    last = kind === 'step' && own.length > 1 ? 'other' : kind;
    return isClose || own[0] === '' ? own : ['', ...own];
  });
  return [rows, { last, carry }];
}

/** The entry's words, with no styling. */
function renderBare(entry: Entry, { line }: Carry, look: Look): string[] {
  const text = entry.type === 'reply' && line ? unstyled(line.row) + wordsOf(entry) : wordsOf(entry);
  return marked(' ', text, [], look);
}

function wordsOf(entry: Entry): string {
  if (entry.type === 'reply') return entry.pieces.flatMap(linesOf).join('\n');
  if (entry.type === 'decision') return [entry.decision.title, entry.decision.detail, entry.decision.why].join('\n');
  if (entry.type === 'receipt') return `${entry.result.outcome}: ${entry.result.message}`;
  if (entry.type === 'step') return `${entry.name} ${entry.subject}`;
  return 'text' in entry ? entry.text : JSON.stringify(entry);
}

function linesOf(piece: Piece): string[] {
  if (piece.type === 'table') return piece.lines;
  return piece.type === 'rule' ? ['---'] : [(piece.type === 'prose' ? piece.marker : '') + piece.text];
}

function renderReply({ pieces }: Of<'reply'>, before: Carry, look: Look): [string[], Carry] {
  let carry = before;
  const rows = beside(before.hasRows ? '  ' : '● ', look.width, (width) => {
    const [own, after] = renderPieces(pieces, before, { ...look, width });
    carry = after;
    return own;
  });
  return [rows, carry];
}

function renderEntry(entry: Exclude<Entry, { type: 'reply' }>, look: Look): string[] {
  const { styles } = look;
  const inset = (fill: (look: Look) => string[]) => beside('  ', look.width, (width) => fill({ ...look, width }));
  switch (entry.type) {
    case 'said':
      return renderSaid(entry, look);
    case 'reasoning': {
      const title = entry.ms && entry.ms >= 1000 ? `Thought for ${formatDuration(entry.ms)}` : 'Thought';
      const isWhole = look.place === 'pager';
      return inset((inner) =>
        isWhole
          ? wrapped(`${title}: ${entry.text.trim()}`, ['dim', 'italic'], inner)
          : [paint(clipTo(`${title}: ${harmlessLine(entry.text)}`, inner.width), ['dim', 'italic'], look)],
      );
    }
    case 'step':
      return renderStep(entry, look);
    case 'receipt':
      return renderReceipt(entry.result, look, entry.earlier);
    case 'notice':
      return look.place === 'pager' ? marked(' ', entry.text, ['dim'], look) : [];
    case 'activity':
      return look.place === 'inline'
        ? []
        : [paint(clipTo(`  ${harmlessLine(`${entry.name}: ${entry.text}`)}`, look.width), ['dim'], look)];
    case 'progress':
      return look.place === 'plain' ? marked(' ', `${entry.percent}%`, [], look) : [];
    case 'note':
      return marked(' ', entry.text, [], look);
    case 'warning':
      return marked(styles.yellow('!'), entry.text, ['yellow'], look);
    case 'error':
      return marked(styles.red('✗'), entry.text, ['red'], look);
    case 'markdown':
      return inset((inner) => renderMarkdown(entry.text, inner));
    case 'patch':
      return renderPatch(entry.text, look);
    case 'table':
      return inset((inner) => renderTable(entry, inner));
    case 'decision': {
      const { title, detail, detailIs, why } = entry.decision;
      const renderDetail = (inner: Look) => {
        if (detailIs === 'patch') return renderPatch(detail, inner);
        return detailIs === 'command' ? wrapped(detail, ['cyan'], inner, 'edge') : wrapped(detail, [], inner);
      };
      const bar = `  ${styles.yellow('│')} `;
      return [
        ...marked(paint('?', ['yellow', 'bold'], look), title, ['bold'], look),
        ...(detail ? beside(bar, look.width, (width) => renderDetail({ ...look, width }), bar) : []),
        ...(why ? marked(' ', why, [], look) : []),
      ];
    }
    case 'rule': {
      const title = clipTo(`── ${harmlessLine(entry.title)} `, look.width);
      return [styles.dim(title + '─'.repeat(Math.max(0, Math.min(look.width, 80) - widthOf(title))))];
    }
  }
}

function renderSaid({ text, images, isSteering }: Of<'said'>, look: Look): string[] {
  const isWhole = look.place === 'pager';
  const start = isWhole
    ? text
    : text
        .slice(0, 100 * SAID_LINES)
        .split('\n')
        .slice(0, skillIn(text) ? 1 : SAID_LINES)
        .join('\n');
  const hidden = text.trimEnd().length - start.length;
  const notes = [
    hidden > 0 && `… ${count(hidden, 'more character')}`,
    images && count(images, 'image'),
    isSteering && 'steering',
  ];
  const note = notes.filter(Boolean).join(DOT);
  return [
    ...marked(paint('›', ['cyan', 'bold'], look), start.trimEnd(), ['bold'], look),
    ...(note ? marked(' ', note, ['dim'], look) : []),
  ];
}

function renderTable({ title, rows, hasHeader }: Of<'table'>, look: Look): string[] {
  const cells = rows.map((row, at) =>
    row.map((cell) => paint(harmlessLine(cell), hasHeader && !at ? ['dim'] : [], look)),
  );
  const widths = measureColumns(cells, look.width);
  return [...(title ? wrapped(title, ['bold'], look) : []), ...cells.flatMap((row) => lineUp(row, widths, look.width))];
}
