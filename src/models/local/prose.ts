export interface ProseReader {
  /** Takes the next piece of text. True once a stop has been met. */
  push(piece: string): boolean;
  /** Passes on what was held back, and gives the whole text before any stop, trimmed. */
  finish(): string;
}

const squeeze = (text: string) => text.replace(/\s/g, '');

/**
 * Streams text to `emit` up to the first of `stops`, which match whatever the white space within them.
 * Anything that may yet become a stop is held back, so what is emitted adds up to exactly the final text.
 */
export function readProse(stops: readonly string[], emit: (text: string) => void): ProseReader {
  const squeezedStops = stops.map(squeeze);
  let text = '';
  let held = '';

  function release(length: number): void {
    const released = text === '' ? held.slice(0, length).trimStart() : held.slice(0, length);
    held = held.slice(length);
    text += released;
    if (released !== '') emit(released);
  }

  return {
    push(piece) {
      held += piece;
      for (let start = 0; start < held.length; start++) {
        const rest = squeeze(held.slice(start));
        const met = squeezedStops.some((stop) => rest.startsWith(stop));
        if (met || rest === '' || squeezedStops.some((stop) => stop.startsWith(rest))) {
          release(start);
          if (met) held = '';
          return met;
        }
      }
      release(held.length);
      return false;
    },
    finish() {
      release(held.trimEnd().length);
      return text;
    },
  };
}
