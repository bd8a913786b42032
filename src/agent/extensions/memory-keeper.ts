// Memory as a person uses it, through `pawl memory` and `/memory`.
import { usageError } from '../../core/errors.ts';
import { clip } from '../../core/format.ts';
import type { Progress } from '../../core/model.ts';
import type { Entry, NoteScope } from '../../extensions/memory/entry.ts';
import { forgetEpisodes } from '../../extensions/memory/episodes.ts';
import { readText } from '../../extensions/memory/files.ts';
import { forgetNotes, saveEdit, saveNote } from '../../extensions/memory/notes.ts';
import { notesFile, placesOf } from '../../extensions/memory/places.ts';
import { rank, readEntries } from '../../extensions/memory/search.ts';
import { openRedaction } from '../parts/redaction.ts';
import type { Setup } from '../setup.ts';

const MOST_HITS = 10;

export type Keeper = ReturnType<typeof openKeeper>;

interface Patience {
  /** How long to wait for embeddings. */
  ms: number;
  onProgress(progress: Progress): void;
}

export function openKeeper(setup: Setup, warn: (message: string) => void) {
  const places = placesOf(setup.folders.data, setup.project);
  const redact = openRedaction(setup).text;
  const entries = () => readEntries(places, warn);

  function find(ids: readonly string[]): Entry[] {
    const all = entries();
    return ids.map((id) => {
      const entry = all.find((it) => it.id === id);
      if (entry) return entry;
      throw usageError(`There is no note or episode "${clip(id, 40)}" here. List them with: pawl memory --all`);
    });
  }

  async function search(query: string, { ms, onProgress }: Patience, isWanted = (_: Entry) => true): Promise<Entry[]> {
    const all = entries();
    const named = all.length > 0 && setup.settings.embeddingModel;
    const meaning = named ? (await import('./memory-meaning.ts')).meaningFor(setup, named, onProgress) : undefined;
    const { signal } = new AbortController();
    const nearness = await meaning?.nearness({ entries: all, query, redact, signal, ms, warn }).finally(meaning.close);
    const hits = rank(all, query, { most: MOST_HITS, only: ({ entry }) => isWanted(entry) }, nearness);
    return hits.map(({ entry }) => entry);
  }

  async function add(text: string, scope: NoteScope, replace?: string): Promise<Entry> {
    return find([await saveNote(places, { text: redact(text), scope, replace })])[0] as Entry;
  }

  async function forget(unwanted: readonly Entry[]): Promise<void> {
    const idsOf = (kind: Entry['kind'], scope: NoteScope) =>
      unwanted.filter((it) => it.kind === kind && it.scope === scope).map(({ id }) => id);
    for (const scope of ['project', 'user'] as const) {
      const ids = idsOf('note', scope);
      if (ids.length > 0) await forgetNotes(places, scope, new Set(ids));
    }
    const runs = idsOf('episode', 'project');
    if (runs.length > 0) await forgetEpisodes(places, runs);
  }

  /** `edit` gets the whole file, and may take as long as it likes. */
  async function editAll(scope: NoteScope, edit: (text: string) => Promise<string>): Promise<void> {
    const base = readText(notesFile(places, scope));
    const edited = await edit(base);
    if (edited !== base) await saveEdit(places, scope, base, redact(edited));
  }

  return { entries, find, search, add, forget, editAll, fileOf: (scope: NoteScope) => notesFile(places, scope) };
}
