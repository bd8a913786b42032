// `pawl runs --stats`, as tables and as JSON lines.
import { publicUsage } from '../../agent/events/public-result.ts';
import { GROUPINGS, type Stats, type Tally } from '../../agent/runs/run-stats.ts';
import { clip, formatCost, listed, oneLine } from '../../core/format.ts';
import { visible } from '../common/text.ts';
import { printJson, stdout } from './terminal.ts';

const MOST_TOOLS = 8;

export function printStats(stats: Stats, isJson: boolean): void {
  const groups = GROUPINGS.map((by) => ({ by, rows: [...stats[by]].sort(([a], [b]) => (a < b ? -1 : 1)) }));
  if (isJson) {
    for (const { by, rows } of groups) for (const [key, tally] of rows) printJson(published(by, key, tally));
    printJson(published('total', null, stats.total));
    return;
  }
  const tables = [
    ...groups.map(({ by, rows }) => [
      [by === 'day' ? 'DAY (UTC)' : by.toUpperCase(), 'RUNS', 'STEPS', 'COST', 'CALLS', 'FAILED', 'OUTCOMES'],
      ...rows.map(([key, tally]) => cellsOf(key, tally)),
    ]),
    [cellsOf('TOTAL', stats.total)],
  ];
  const widthOf = (column: number) => Math.max(...tables.flat().map((cells) => cells[column]?.length ?? 0));
  const widths = [0, 1, 2, 3, 4, 5].map(widthOf);
  const padded = (cell: string, column: number) => cell[column ? 'padStart' : 'padEnd'](widths[column] ?? 0);
  for (const table of tables) {
    if (table !== tables[0]) stdout.line('');
    for (const cells of table)
      stdout.line(cells.map(padded).join('  ').trimEnd(), cells === table[0] ? 'bold' : undefined);
  }
  const { failures, unpricedRequests } = stats.total;
  if (failures.size) stdout.line(`Failed calls: ${listed(commonest(failures), MOST_TOOLS)}.`);
  if (unpricedRequests) stdout.line(`Requests with no known price: ${unpricedRequests}.`);
}

const sum = (counts: Map<string, number>) => [...counts.values()].reduce((total, n) => total + n, 0);

const commonest = (counts: Map<string, number>) =>
  [...counts].sort(([, a], [, b]) => b - a).map(([name, n]) => `${n} ${clip(oneLine(name), 60)}`);

function cellsOf(key: string, { runs, steps, knownCostUsd, unpricedRequests, calls, failures, outcomes }: Tally) {
  const known = knownCostUsd || !unpricedRequests ? [formatCost(knownCostUsd)] : [];
  const cost = [...known, ...(unpricedRequests ? ['unknown'] : [])].join(' + ');
  return [visible(oneLine(key)), runs, steps, cost, calls, sum(failures), commonest(outcomes).join(', ')].map(String);
}

const published = (by: string, key: string | null, tally: Tally) => ({
  type: 'stats' as const,
  by,
  key,
  runs: tally.runs,
  outcomes: Object.fromEntries(tally.outcomes),
  steps: tally.steps,
  usage: publicUsage(tally.usage),
  cost_usd: tally.unpricedRequests ? null : tally.knownCostUsd,
  known_cost_usd: tally.knownCostUsd,
  unpriced_requests: tally.unpricedRequests,
  tool_calls: tally.calls,
  tool_failures: sum(tally.failures),
  failures_by_tool: Object.fromEntries(tally.failures),
});
