// The version of the small files that Pawl keeps. docs/storage.md lists them.
import { PawlError } from './errors.ts';
import { isObject } from './json.ts';

/** Goes into all that is stored as JSON. A file without it has format 1. */
export const STORED = { format: 1 };

export const isOfNewerFormat = (stored: unknown): stored is typeof STORED =>
  isObject(stored) && typeof stored.format === 'number' && stored.format > STORED.format;

/** What a newer Pawl wrote must not be taken for damage, and be written over. */
export function ofKnownFormat<Stored>(stored: Stored, path: string): Stored {
  if (!isOfNewerFormat(stored)) return stored;
  const formats = `format ${stored.format}, and this Pawl reads format ${STORED.format}`;
  throw new PawlError('environment', `${path} has ${formats}. Upgrade Pawl to read it.`);
}
