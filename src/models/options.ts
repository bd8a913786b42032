import type { Variables } from '../core/folders.ts';
import type { Effort, Progress } from '../core/model.ts';
import type { Prices } from '../core/usage.ts';

export interface ModelOptions {
  /** Ends in the API's version, as in `http://localhost:8080/v1`. */
  baseUrl?: string;
  /** Default: the provider's usual variable in `env`. */
  apiKey?: string;
  /** How hard the model thinks. Default: the provider's own. */
  effort?: Effort;
  contextWindow?: number;
  /** The most tokens one reply may hold, reasoning included. */
  maxOutputTokens?: number;
  /** How long a server may stay silent before the try is given up. */
  idleTimeoutMs?: number;
  /** Used instead of the price table. */
  prices?: Prices;
  /** Where keys and proxy settings come from. Default: `process.env`. */
  env?: Variables;
  /** @internal Where the embedded model keeps its runtime and weights. */
  dataDir?: string;
  /** @internal Cancels the embedded model's download and loading. */
  signal?: AbortSignal;
  /** @internal */
  onProgress?(progress: Progress): void;
}
