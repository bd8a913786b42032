import { usageError } from '../core/errors.ts';
import { EFFORTS } from '../core/model.ts';
import type { ModelOptions } from './options.ts';

/** What holds for every model. A program's options have passed no schema, as settings have. */
export function checkOptions(options: ModelOptions): void {
  const { effort, prices } = options;
  if (effort !== undefined && !EFFORTS.includes(effort)) {
    throw usageError(`effort must be one of ${EFFORTS.join(', ')}, not ${JSON.stringify(effort)}.`);
  }
  for (const key of ['contextWindow', 'maxOutputTokens', 'idleTimeoutMs'] as const) {
    const value = options[key];
    // Node fires a timer at once if its delay does not fit in 32 bits.
    if (value !== undefined && !(Number.isInteger(value) && value > 0 && value < 2 ** 31)) {
      throw usageError(`${key} must be a whole number from 1 to ${2 ** 31 - 1}, not ${value}.`);
    }
  }
  if (!prices) return;
  const { input, output, cacheRead = input, cacheWrite = input } = prices;
  // A cost that is not a number would never reach its budget.
  for (const [key, price] of Object.entries({ input, output, cacheRead, cacheWrite })) {
    if (!(Number.isFinite(price) && price >= 0)) {
      throw usageError(`prices.${key} must be US dollars per million tokens, from 0 up, not ${price}.`);
    }
  }
}
