export const KIB = 1024;
export const MIB = 1024 * KIB;

export const count = (n: number, noun: string) => `${n} ${noun}${n === 1 ? '' : 's'}`;

export function formatBytes(bytes: number): string {
  if (bytes < KIB) return count(bytes, 'byte');
  const [size, unit] = bytes < MIB ? [KIB, 'KiB'] : bytes < KIB * MIB ? [MIB, 'MiB'] : [KIB * MIB, 'GiB'];
  return `${Number((bytes / size).toFixed(1))} ${unit}`;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const [size, unit] = ms < 120_000 ? [1000, 's'] : ms < 7_200_000 ? [60_000, 'min'] : [3_600_000, 'h'];
  return `${Number((ms / size).toFixed(1))} ${unit}`;
}

export function formatCost(usd: number | null): string {
  if (usd === null) return 'cost unknown';
  return `$${usd.toFixed(usd === 0 || usd >= 1 ? 2 : 4)}`;
}

/** At most `max` characters and an ellipsis. */
export const clip = (text: string, max: number) => (text.length > max ? `${text.slice(0, max).toWellFormed()}…` : text);

/** The first few names, and how many more there are. */
export function listed(names: readonly string[], most = 20): string {
  return names.slice(0, most).join(', ') + (names.length > most ? `, and ${names.length - most} more` : '');
}

/** Relative inside the workspace, absolute outside it. */
export function shortPath(path: string, root: string): string {
  if (path === root) return '.';
  return path.startsWith(`${root}/`) ? path.slice(root.length + 1) : path;
}

/** One word for a POSIX shell, whatever it holds. */
export const shellQuote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

export const oneLine = (text: string) => text.replace(/\s+/g, ' ').trim();

/** One UTF-16 unit, as JSON would spell it out. */
export const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Longer than any run of backticks in the text, which therefore cannot close it. */
export const fenceFor = (text: string, least = 3) =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

/** A pattern that matches exactly this text. */
export const escapeRegExp = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
