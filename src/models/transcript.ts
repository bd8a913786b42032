import type { Delta } from '../core/model.ts';

/** Collects a reply's text and reasoning while passing them on, so that the deltas always add up to the message. */
export function transcribe(onDelta: (delta: Delta) => void) {
  const said = {
    text: '',
    reasoning: '',
    add(type: Delta['type'], text: string): void {
      if (!text) return;
      said[type] += text;
      onDelta({ type, text });
    },
  };
  return said;
}
