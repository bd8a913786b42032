// Wiring: the three layers of memory, for one run.
import { messageOf } from '../../core/errors.ts';
import { takeTurns } from '../../core/timing.ts';
import type { Meaning } from '../../extensions/memory/meaning.ts';
import { hasMemory, placesOf } from '../../extensions/memory/places.ts';
import type { Run } from '../../loop/run.ts';
import { noteTool } from '../../tools/note.ts';
import { recallTool } from '../../tools/recall.ts';
import { scratchpadFor } from './memory-scratchpad.ts';
import type { OpenExtension } from './surroundings.ts';

export const openMemory: OpenExtension = async (surroundings) => {
  const { setup, header, trail, events, redaction, onProgress } = surroundings;
  const { settings, folders, attendance, workspace } = setup;
  if (settings.memory === false) return undefined;
  const places = placesOf(folders.data, setup.project, setup.isShared);
  const redact = redaction.text;
  const warnings: string[] = [];
  const warn = (message: string) => void warnings.push(message);
  // Neighbouring calls run together, but a `recall` should find the `note` before it.
  const inTurn = takeTurns();

  let opened: Promise<Meaning> | undefined;
  const named = settings.embeddingModel;
  async function openMeaning(): Promise<Meaning> {
    const { meaningFor, meaningKey } = await import('./memory-meaning.ts');
    const open = async () => meaningFor(setup, named as string, onProgress);
    return attendance ? attendance.keep('embeddings', meaningKey(setup), open) : open();
  }
  const meaning = named ? () => (opened ??= openMeaning()) : undefined;

  async function lasting() {
    const { runMemory } = await import('../../extensions/memory/run-memory.ts');
    return runMemory({ places, runs: [header.id, ...trail.ancestors], events, redact, warn, meaning });
  }
  async function passOnWarnings(run: Run): Promise<undefined> {
    for (const message of warnings.splice(0)) await run.warnOnce(message);
  }
  const orWarn = (error: unknown): undefined => warn(messageOf(error));

  const scratchpad = await scratchpadFor(surroundings, orWarn);

  return {
    tools: [
      noteTool({
        asksAlways: settings.approve === 'ask',
        keep: (note) => inTurn(async () => (await lasting()).keep(note)),
        scribble: (text) => inTurn(() => scratchpad.write(text)),
      }),
      recallTool((query, signal) => inTurn(async () => (await lasting()).recall(query, signal))),
    ],
    guard: scratchpad.guard,
    async onMessage(run, text) {
      if (!hasMemory(places)) return undefined;
      const hints = await (await lasting()).hintsFor(text, run.state.asked.length === 1, run.signal).catch(orWarn);
      await passOnWarnings(run);
      return hints;
    },
    afterCall: passOnWarnings,
    async onEnd(run, { outcome }, changedFiles) {
      await passOnWarnings(run);
      // A worker's work is in the episode of the run above it, and a turn of mere talk leaves the episode as it was.
      if (setup.duty) return;
      if (!run.state.hasActed && outcome !== 'verified' && outcome !== 'failed') return;
      const { makeEpisode } = await import('../../extensions/memory/make-episode.ts');
      const { saveEpisode } = await import('../../extensions/memory/episodes.ts');
      const episode = await makeEpisode(events(), { run: run.id, workspace, outcome, changedFiles, redact });
      if (episode) await saveEpisode(places, episode);
    },
    close: async () => (attendance ? undefined : (await opened)?.close()),
  };
};
