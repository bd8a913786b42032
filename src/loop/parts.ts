import type { Environment } from '../core/environment.ts';
import type { Guard } from '../core/guard.ts';
import type { Model } from '../core/model.ts';
import type { Tool } from '../core/tool.ts';

/** What the loop works with. */
export interface LoopParts {
  model: Model;
  environment: Environment;
  tools: readonly Tool[];
  guards: readonly Guard[];
  /** The most characters in one observation. */
  maxChars: number;
  /** Awaited before anything that may change files. */
  beforeChange(): Promise<unknown>;
}
