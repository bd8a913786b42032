/** A value that neither the model nor the journal may see. */
export interface Secret {
  /** The variable that holds it, which its marker shows. */
  name: string;
  value: string;
  /** For a value too ordinary to hide everywhere, such as `test`: it is hidden only straight after one of these. */
  onlyAfter?: string[];
}

export interface Redactor {
  /** Adds to what is hidden. Nothing is ever forgotten: a key that was replaced may still be valid. */
  learn(secrets: readonly Secret[]): void;
  text(text: string): string;
  /** For output that arrives in chunks, which may split a secret. It follows what is learned meanwhile. */
  stream(): RedactingStream;
  /** The first marker in `text` that stands for a secret. A file must never get one in place of the real value. */
  markerIn(text: string): string | undefined;
  /** Takes the markers in an earlier part of the run as real, though their secrets may be gone by now. */
  noteMarkers(text: string): void;
}

export interface RedactingStream {
  push(chunk: Uint8Array): Uint8Array;
  /** What was held back because it looked like the start of a secret. */
  flush(): Uint8Array;
}
