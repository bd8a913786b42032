// Wiring: the scratchpad, which is said again whenever a compaction has hidden, shortened or removed it.
import { existsSync } from 'node:fs';
import { CONTINUE, type Guard } from '../../core/guard.ts';
import { viewOf } from '../../extensions/in-view.ts';
import { scratchpadFile } from '../../extensions/memory/places.ts';
import type { Surroundings } from './surroundings.ts';

export async function scratchpadFor(surroundings: Surroundings, orWarn: (error: unknown) => undefined) {
  const { trail, events, outputFolder, redaction } = surroundings;
  const view = viewOf(surroundings);
  const open = async () =>
    (await import('../../extensions/memory/scratchpad.ts')).openScratchpad(outputFolder, events, redaction.text);
  if (trail.ancestors.length > 0) await (await open()).read().catch(orWarn);
  let exists: boolean | undefined;

  const guard: Guard = {
    async beforeRequest({ steps, isPaused }) {
      // A paused reply must go back as the last message.
      if (steps === 0 || isPaused) return CONTINUE;
      exists ??= existsSync(scratchpadFile(outputFolder));
      const conversation = exists && view.ifChanged();
      const text = conversation && (await (await open()).reminder(conversation.entries()).catch(orWarn));
      return text ? { type: 'nudge', text } : CONTINUE;
    },
  };
  async function write(text: string): Promise<string> {
    exists = true;
    return (await open()).write(text);
  }
  return { guard, write };
}
