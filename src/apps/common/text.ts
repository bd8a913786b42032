// Text from models, files and commands stays text.
import { escaped } from '../../core/format.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what must not reach a terminal
const UNSAFE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Spells out control characters and direction overrides, which could redraw the screen or disguise a command. */
export const visible = (text: string) => text.replaceAll('\r\n', '\n').replace(UNSAFE, escaped);

export const indented = (text: string, by: string) => by + text.replaceAll('\n', `\n${by}`);

export function asColumns(rows: string[][]): string[] {
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const padded = (cell: string, column: number) => cell.padEnd(widthOf(column));
  return rows.map((row) => row.map(padded).join('  ').trimEnd());
}
