// From samples to printed figures.
import { availableParallelism, cpus, loadavg } from 'node:os';

export const times = (length, make) => Array.from({ length }, (_, n) => make(n));

/** Between two values, it lies in proportion. */
export function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = share * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(at)], sorted[Math.ceil(at)]];
  return below + (above - below) * (at % 1);
}

export const median = (values) => quantile(values, 0.5);

/** From rounds that each have figures by name. */
export const mediansOf = (rounds) =>
  Object.fromEntries(Object.keys(rounds[0]).map((name) => [name, median(rounds.map((round) => round[name]))]));

export async function timed(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

export const format = (value) =>
  value.toLocaleString('en', { maximumFractionDigits: value >= 100 ? 0 : value >= 1 ? 1 : 2 });

export const formatRatio = (ratio) => `${ratio.toFixed(2)}x`;

/** In Markdown, with the machine's description below. Numbers are formatted, and what is missing stays blank. */
export function printTable(title, head, rows) {
  const cell = (value) => (typeof value === 'number' ? format(value) : (value ?? ''));
  const lines = [head, head.map(() => '---'), ...rows].map((row) => `| ${row.map(cell).join(' | ')} |`);
  const hardware = `${availableParallelism()} x ${cpus()[0]?.model.trim()}`;
  const machine = `Node ${process.versions.node} on ${hardware}, at a load of ${loadavg()[0].toFixed(1)}.`;
  console.log(`${title}\n\n${lines.join('\n')}\n\n${machine}\n`);
}

export const printFigures = (title, figures) => printTable(title, ['Measure', 'Result'], Object.entries(figures));
