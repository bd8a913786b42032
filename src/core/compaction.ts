/** The one way in which what the model has been sent may change. */
export interface Compaction {
  cause: 'near_limit' | 'overflow';
  /** `digest` is the summary that needs no model. */
  method: 'hid_outputs' | 'summary' | 'digest';
  tokensBefore: number;
  tokensAfter: number;
}
