/** The one way in which what the model has been sent may change. It holds all that the fold needs to repeat it. */
export interface Compaction extends Changes {
  cause: 'near_limit' | 'overflow';
  /** `digest` is the summary that needs no model. */
  method: 'hid_outputs' | 'summary' | 'digest';
  tokensBefore: number;
  tokensAfter: number;
  /** The window that an overflow has shown the model to have. */
  window?: number;
}

export interface Changes {
  stubs: Stub[];
  cut?: Cut;
}

/** Shorter words for the `index`th message of a step. A step begins with its reply. */
export interface Stub {
  step: number;
  index: number;
  text: string;
  /** For a reply: those of each of its calls. */
  arguments?: string[];
}

/** The steps before `keepFrom` give way to `note`. What the user said in them stays. */
export interface Cut {
  keepFrom: number;
  note: string;
  /** The latest summary that a model wrote, for a digest to carry on. */
  summary?: string;
}
