import type { Conversation } from '../../context/conversation.ts';
import type { Environment } from '../../core/environment.ts';
import type { Recorded } from '../../core/events.ts';
import type { Model, Progress } from '../../core/model.ts';
import type { RunState } from '../../core/run-state.ts';
import type { RunHeader } from '../../core/store.ts';
import type { Extension } from '../../loop/extension.ts';
import type { Trail } from '../../loop/trail.ts';
import type { Redaction } from '../parts/redaction.ts';
import type { Setup } from '../setup.ts';
import type { Crew } from '../workers/crew.ts';

/** What an extension is opened with: at the start of a run, and each time that it is taken up again. */
export interface Surroundings {
  setup: Setup;
  header: RunHeader;
  /** Both are empty for a new run. */
  trail: Trail;
  state: RunState;
  /** It grows as the run goes on. */
  conversation: Conversation;
  /** Reads the run's journal from its start. */
  events(): AsyncIterable<Recorded>;
  model: Model;
  environment: Environment;
  redaction: Redaction;
  /** The run's own, which commands can read. */
  outputFolder: string;
  signal: AbortSignal | undefined;
  onProgress(progress: Progress): void;
  /** Only once the run has begun. */
  crew(): Promise<Crew>;
}

/** It is on the way to the first request, so it loads nothing until it has found something to do. */
export type OpenExtension = (surroundings: Surroundings) => Promise<Extension | undefined>;
