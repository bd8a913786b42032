import type { RunResult } from '../../agent/events/event-schema.ts';
import { formatCost } from '../../core/format.ts';

export const grouped = (n: number) => String(n).replace(/\B(?=(\d{3})+$)/g, ',');

export function describeSpend(usage: RunResult['usage'], costUsd: number | null): string {
  const part = (n: number, what: string) => (n ? ` (${grouped(n)} ${what})` : '');
  const input = `${grouped(usage.input_tokens)} tokens in${part(usage.cache_read_tokens, 'cached')}`;
  return `${input}, ${grouped(usage.output_tokens)} out${part(usage.reasoning_tokens, 'reasoning')}, ${formatCost(costUsd)}`;
}

export const describeContext = ({ tokens, limit }: { tokens: number; limit: number }) =>
  `context ${Math.round((100 * tokens) / limit)}% of ${grouped(limit)}`;
