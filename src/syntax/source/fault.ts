/** A syntax error, at an offset in the text. */
export interface Fault {
  at: number;
  message: string;
}

/** `unknown`: the text was too large, or the parser failed. */
export type Verdict = Fault | 'parses' | 'unknown';
