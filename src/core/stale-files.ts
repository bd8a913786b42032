// The notice about files that have changed since the model read them. A resume reads it back, so as not to repeat it.
import { listed } from './format.ts';

export const staleNotice = (names: readonly string[]) =>
  `Changed or removed since you read it: ${listed(names)}. Read it again before you rely on it.`;

/** A name that holds a comma is missed, and is then only told once more. */
export const namedAsStale = (notice: string): string[] =>
  /^Changed or removed since you read it: (.*)\. Read it again/m.exec(notice)?.[1]?.split(', ') ?? [];
