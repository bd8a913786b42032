// Reading and checking what flags say, in the same words for every command.
import { resolve } from 'node:path';
import { DURATION, type Duration, toMilliseconds } from '../../agent/settings/settings.ts';
import { usageError } from '../../core/errors.ts';
import type { Flags } from './flags.ts';

export function refuseBoth(flags: Flags, one: string, other: string): void {
  if (flags.has(one) && flags.has(other)) throw usageError(`Give --${one} or --${other}, not both.`);
}

/** For flags that only another action of the same command has. `owner` is that action. */
export function refuseStray(flags: Flags, names: readonly string[], owner: string): void {
  const stray = names.find(flags.has);
  if (stray) throw usageError(`--${stray} belongs to: ${owner}`);
}

/** A path is found from the folder that `-C` names. */
export const pathIn = (flags: Flags, name: string) =>
  flags.has(name) ? resolve(flags.value('C') ?? '.', flags.value(name) ?? '') : undefined;

export function numberIn(flags: Flags, name: string, least: number, most = Infinity): number | undefined {
  const text = flags.value(name);
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  const range = most === Infinity ? `from ${least}` : `from ${least} to ${most}`;
  throw usageError(`--${name} must be a whole number ${range}, but it is "${text}".`);
}

export const countIn = (flags: Flags, name: string) => numberIn(flags, name, 1, 9999);

export const portIn = (flags: Flags) => numberIn(flags, 'port', 0, 65_535);

export function stepIn(flags: Flags, name: string): number | undefined {
  const text = flags.value(name);
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  throw usageError(`--${name} must be the number of a step, or 0 for the start, but it is "${text}". See: pawl show`);
}

export function durationIn(flags: Flags, name: string, usual: Duration, least: Duration): number {
  const given = flags.value(name) ?? usual;
  const ms = DURATION.test(given) ? toMilliseconds(given) : -1;
  if (ms >= toMilliseconds(least)) return ms;
  throw usageError(`--${name} must be a time with a unit, such as ${usual}, and at least ${least}.`);
}
