/** A value that neither the model nor the journal may see. */
export interface Secret {
  /** The variable that holds it, which its marker shows. */
  name: string;
  value: string;
  /** For a value too ordinary to hide everywhere, such as `test`: it is hidden only straight after one of these. */
  onlyAfter?: string[];
}
