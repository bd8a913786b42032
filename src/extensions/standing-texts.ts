// Texts that must stay before the model, such as a loaded skill. A compaction may hide or shorten any message, and
// guards are asked again after one, so this says once more whatever has gone.
import type { Entry } from '../context/entries.ts';
import { KIB } from '../core/format.ts';
import { CONTINUE, type Guard } from '../core/guard.ts';
import type { Model } from '../core/model.ts';
import type { RunState } from '../core/run-state.ts';
import { type Viewed, viewOf, wordsOf } from './in-view.ts';

interface Kind {
  /** The texts of this kind in a notice or a loaded skill. Only the harness's own words may count, never a file's or a page's. */
  textsIn(entry: Entry): string[];
  /** What is said in place of a text that there is no room for. */
  reminder(text: string): string;
}

/** An eighth of a small window. More would bring on one compaction after another. */
export const standingLimit = (window = Infinity) => Math.max(2000, Math.min(32 * KIB, Math.floor(window / 2)));

export function standingTexts(run: Viewed & { state: RunState; model: Model }, kind: Kind) {
  const { state, model } = run;
  const view = viewOf(run);
  let told: string[] | undefined;
  const waiting: string[] = [];

  const toldEarlier = () => (state.steps === 0 ? [] : run.conversation.instructions().flatMap(kind.textsIn));
  const all = () => (told ??= [...new Set(toldEarlier())]);

  function lost(): string[] {
    const texts = all().filter((text) => !waiting.includes(text));
    const conversation = texts.length > 0 && view.ifChanged();
    if (!conversation) return [];
    const said = conversation.entries().map(wordsOf);
    const isGone = (text: string) => !said.some((words) => words.includes(text));
    let room = standingLimit(Math.min(model.contextWindow ?? Infinity, conversation.meter.learnt().window ?? Infinity));
    // The newest have the first claim.
    const wanted = texts.toReversed().map((text) => {
      if (text.length > room) return kind.reminder(text);
      room -= text.length;
      return text;
    });
    return texts.flatMap((text, at) => [wanted.at(-1 - at) as string].filter((it) => isGone(text) && isGone(it)));
  }

  const guard: Guard = {
    beforeRequest({ isPaused }) {
      // A paused reply must go back as the last message.
      const texts = isPaused ? [] : [...lost(), ...waiting.splice(0)];
      return texts.length ? { type: 'nudge', text: texts.join('\n\n') } : CONTINUE;
    },
  };
  return {
    guard,
    /** All that the run has been told, or is about to be, oldest first. */
    all,
    /** `isShown` where the model gets it by other means this time. */
    add(text: string, isShown = false): void {
      const texts = all();
      if (texts.includes(text)) return;
      texts.push(text);
      if (!isShown) waiting.push(text);
    },
  };
}
