// How a turn ended, what that rests on, and what it cost.

import { isDeepStrictEqual } from 'node:util';
import type { RunResult } from '../../../agent/events/event-schema.ts';
import { oneLine } from '../../../core/format.ts';
import { withNextInConversation } from '../../common/next-step.ts';
import { describeTotals, listChanged, sectionsOf } from '../../common/receipt.ts';
import { wrap } from '../screen/width.ts';
import { beside, harmless, type Look, marked, paint, wrapped } from './layout.ts';

const MARKS = { verified: ['✓', 'green'], failed: ['✗', 'red'], error: ['✗', 'red'] } as const;

/** A proposed plan is followed by a question of its own. */
const QUIET = ['no_changes', 'no_checks', 'plan_proposed'];

export function renderReceipt(ended: RunResult, look: Look, earlier?: RunResult): string[] {
  const result = withNextInConversation(withoutOldNews(ended, earlier));
  const { outcome, reason, message, changed_files: files } = result;
  const totals = result.steps ? marked(' ', describeTotals(result), ['dim'], look) : [];
  if (!files.length && QUIET.includes(reason)) {
    return result.steps ? totals : marked(' ', message, ['dim'], look);
  }
  const sections = [
    // Each worker has had its line, and a list of them would push a question out of sight.
    ...sectionsOf(outcome === 'needs_user' || outcome === 'cancelled' ? { ...result, workers: [] } : result, oneLine),
    ...(files.length
      ? [{ title: earlier?.changed_files.length ? 'Changed so far' : 'Changed', rows: [listChanged(files)] }]
      : []),
  ];
  const titleWidth = Math.max(...sections.map(({ title }) => title.length)) + 2;
  const details = sections.flatMap(({ title, rows }) => {
    if (look.width < titleWidth + 20) return marked(' ', `${title}: ${rows.join('\n')}`, [], look);
    const margin = `  ${look.styles.dim(title.padEnd(titleWidth))}`;
    return beside(margin, look.width, (width) => wrapped(rows.join('\n'), [], { ...look, width }));
  });
  const head =
    reason === 'question'
      ? marked(paint('?', ['yellow', 'bold'], look), message, ['bold'], look)
      : verdict(result, look);
  return [...head, ...(outcome === 'cancelled' && !files.length ? [] : details), ...totals];
}

/** A result covers the whole conversation, and what the last receipt said of new and accepted tests needs no telling again. */
function withoutOldNews(result: RunResult, earlier: RunResult | undefined): RunResult {
  if (!earlier) return result;
  const isNewTo = (known: readonly object[]) => (row: object) => !known.some((it) => isDeepStrictEqual(it, row));
  return {
    ...result,
    new_tests: result.new_tests.filter(isNewTo(earlier.new_tests)),
    changed_tests: result.changed_tests.filter((row) => !row.accepted || isNewTo(earlier.changed_tests)(row)),
  };
}

function verdict({ outcome, message }: RunResult, look: Look): string[] {
  const [mark, colour] = outcome in MARKS ? MARKS[outcome as keyof typeof MARKS] : (['○', 'yellow'] as const);
  const word = paint(outcome.replace('_', ' '), [colour, 'bold'], look);
  return beside(`${look.styles[colour](mark)} `, look.width, (width) =>
    `${word}: ${harmless(message)}`.split('\n').flatMap((line) => wrap(line, width)),
  );
}
