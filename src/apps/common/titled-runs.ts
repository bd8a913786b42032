// Runs by their first words, for a menu. Only the start of each journal is read.
import { headersOf } from '../../agent/runs/find-runs.ts';
import { clip, oneLine } from '../../core/format.ts';
import type { RunHeader, Store } from '../../core/store.ts';
import { visible } from './text.ts';

export const titleOf = (task: string) => visible(clip(oneLine(task), 100));

/** Newest first, without reviews and without runs that cannot be read. */
export async function titledRuns(store: Store, isWanted: (header: RunHeader) => boolean, most: number) {
  const runs: { header: RunHeader; title: string }[] = [];
  for await (const header of headersOf(store, undefined, () => {})) {
    if (runs.length === most) break;
    const task = isWanted(header) ? await taskOf(store, header.id).catch(() => undefined) : undefined;
    if (task !== undefined) runs.push({ header, title: titleOf(task) });
  }
  return runs;
}

async function taskOf(store: Store, id: string): Promise<string | undefined> {
  for await (const event of store.read(id)) if (event.type === 'run_started') return event.task;
  return undefined;
}
