import type { Prices, Usage } from '../core/usage.ts';

export interface Pricing {
  cost(usage: Usage): Promise<number | null>;
  /** Starts loading what `cost` will need, so that it happens while the model is busy. */
  warm(): void;
}

export function fixedPricing(prices: Prices | undefined): Pricing {
  return { cost: async (usage) => (prices ? costAt(prices, usage) : null), warm() {} };
}

function costAt({ input, output, cacheRead = input, cacheWrite = input }: Prices, usage: Usage): number {
  const fresh = Math.max(0, usage.input - usage.cacheRead - usage.cacheWrite);
  return (fresh * input + usage.cacheRead * cacheRead + usage.cacheWrite * cacheWrite + usage.output * output) / 1e6;
}

/** The table takes longer to load than the rest of Pawl, so it is never loaded before the first request. */
const loadTable = () => import('@pydantic/genai-prices').catch(() => undefined);

export function listPricing(providerId: string, name: string): Pricing {
  let table: ReturnType<typeof loadTable> | undefined;
  return {
    warm() {
      table ??= loadTable();
    },
    async cost(usage) {
      table ??= loadTable();
      const counts = {
        // The table throws if the parts exceed the whole, which a careless server can report.
        input_tokens: Math.max(usage.input, usage.cacheRead + usage.cacheWrite),
        cache_read_tokens: usage.cacheRead,
        cache_write_tokens: usage.cacheWrite,
        output_tokens: usage.output,
      };
      return (await table)?.calcPrice(counts, name, { providerId })?.total_price ?? null;
    },
  };
}
