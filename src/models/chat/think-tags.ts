import type { Delta } from '../../core/model.ts';

const OPEN = '<think>';
const CLOSE = '</think>';

/**
 * A server with no reasoning parser leaves the model's `<think>` block at the start of its text. This routes it to
 * reasoning as it streams, holding back only what could be the beginning of a tag. Later tags are ordinary text.
 */
export function splitThinkTags(emit: (delta: Delta) => void) {
  let phase: 'start' | 'thinking' | 'gap' | 'text' = 'start';
  let held = '';

  function release(length: number): void {
    if (length > 0) emit({ type: phase === 'thinking' ? 'reasoning' : 'text', text: held.slice(0, length) });
    held = held.slice(length);
  }

  return {
    feed(text: string): void {
      held += text;
      if (phase === 'start') {
        const opening = held.trimStart();
        if (opening.startsWith(OPEN)) [phase, held] = ['thinking', opening.slice(OPEN.length)];
        else if (!OPEN.startsWith(opening)) phase = 'text';
      }
      if (phase === 'thinking') {
        const end = held.indexOf(CLOSE);
        const lastAngle = held.lastIndexOf('<');
        const mayBeTag = lastAngle >= 0 && CLOSE.startsWith(held.slice(lastAngle));
        release(end >= 0 ? end : mayBeTag ? lastAngle : held.length);
        if (end >= 0) [phase, held] = ['gap', held.slice(CLOSE.length)];
      }
      if (phase === 'gap') {
        held = held.trimStart();
        if (held) phase = 'text';
      }
      if (phase === 'text') release(held.length);
    },
    end: () => release(held.length),
  };
}
