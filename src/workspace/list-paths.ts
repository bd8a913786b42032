const NAMED_PATHS = 10;

/** For a sentence: the first few, and how many more. */
export function listPaths(paths: Iterable<string>): string {
  const all = [...paths].sort();
  const named = all.slice(0, NAMED_PATHS).join(', ');
  return all.length > NAMED_PATHS ? `${named} and ${all.length - NAMED_PATHS} more` : named;
}
