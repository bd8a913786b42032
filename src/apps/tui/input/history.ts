// Earlier messages of a project: one JSON string on each line, oldest first.
import { appendFileSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { workspaceFolder } from '../../../agent/places.ts';
import type { Setup } from '../../../agent/setup.ts';
import { attempt } from '../../../core/errors.ts';
import { parseJson } from '../../../core/json.ts';
import { takeTurns } from '../../../core/timing.ts';
import { writeAtomically } from '../../../environments/atomic-write.ts';
import { cleaned } from './sequences.ts';

const MAX_ENTRIES = 1000;
const MAX_ENTRY_LENGTH = 4000;
const MAX_BYTES = 512 * 1024;

export interface History {
  /** Oldest first, without repeats. */
  entries(): string[];
  /** `stored` is what later conversations get. A history that cannot be written is no reason to stop. */
  add(typed: string, stored: string): Promise<void>;
}

export function openHistory(setup: Pick<Setup, 'folders' | 'project' | 'workspace' | 'env' | 'settings'>): History {
  const path = join(workspaceFolder(setup.folders, setup.project), 'history.jsonl');
  const entries = read(path);
  const inTurn = takeTurns();
  let redaction: { text(text: string): string } | undefined;

  async function store(text: string): Promise<void> {
    const { withLock } = await import('../../../models/local/lock.ts');
    redaction ??= (await import('../../../agent/parts/redaction.ts')).openRedaction(setup);
    const entry = redaction.text(text);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    await withLock(path, { signal: AbortSignal.timeout(2000), onWait() {} }, async () => {
      // The line end comes first, so that a line which a crash cut short spoils no other.
      appendFileSync(path, lineOf(entry), { mode: 0o600 });
      if (statSync(path).size > MAX_BYTES) writeAtomically(path, newestOf(read(path)));
    });
  }

  return {
    entries: () => distinct(entries),
    async add(typed, stored) {
      entries.push(typed);
      if (stored.trim() && stored.length <= MAX_ENTRY_LENGTH) await inTurn(() => store(stored)).catch(() => {});
    },
  };
}

const lineOf = (entry: string) => `\n${JSON.stringify(entry)}`;

const distinct = (entries: string[]) => [...new Set(entries.toReversed())].slice(0, MAX_ENTRIES).reverse();

function read(path: string): string[] {
  const text = attempt(() => (statSync(path).isFile() ? readFileSync(path, 'utf8') : '')) ?? '';
  const values = text.split('\n').map((line) => line && parseJson(line));
  const isEntry = (value: unknown): value is string =>
    typeof value === 'string' && value.length <= 2 * MAX_ENTRY_LENGTH;
  return distinct(values.filter(isEntry).map(cleaned).filter(Boolean));
}

/** Half of the limit, so that the file is seldom rewritten. */
function newestOf(entries: string[]): Buffer {
  const bytes = Buffer.from(entries.map(lineOf).join(''));
  return bytes.subarray(bytes.indexOf('\n', Math.max(0, bytes.length - MAX_BYTES / 2)));
}
