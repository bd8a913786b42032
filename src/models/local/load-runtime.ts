import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, PawlError } from '../../core/errors.ts';
import { waitFor } from '../../core/timing.ts';
import type { JinjaModule, Llama, LlamaModule } from './llama-types.ts';

export interface Runtime {
  llama: Llama;
  GrammarState: LlamaModule['LlamaGrammarEvaluationState'];
  Template: JinjaModule['Template'];
  /** An error's message together with what llama.cpp logged, which is where it gives its reasons. */
  explain(error: unknown): string;
  /** Holds a model or context until `close`. The library waits for ever on one that was garbage-collected instead. */
  keep<T extends object>(resource: T): T;
  /** Frees llama.cpp with all its models and contexts. */
  close(): Promise<void>;
}

const CLOSE_TIMEOUT_MS = 10_000;

/** Starts llama.cpp from the node-llama-cpp package in `folder`. */
export async function loadRuntime(folder: string): Promise<Runtime> {
  const entry = join(folder, 'dist', 'index.js');
  let logged: string[] = [];
  const explain = (error: unknown) => [messageOf(error), ...logged.splice(0)].join('; ');
  try {
    const library: LlamaModule = await import(pathToFileURL(entry).href);
    // The template engine is one of the runtime's own dependencies.
    const jinja: JinjaModule = createRequire(entry)('@huggingface/jinja');
    const llama = await library.getLlama({
      gpu: 'auto',
      build: 'never',
      skipDownload: true,
      progressLogs: false,
      debug: false,
      logLevel: 'error',
      // The default logger writes to stdout, which belongs to the answer.
      logger: (_level, message) => {
        logged = [...logged.slice(-2), message.trim()];
      },
      // Its default is at least four, and threads that share a core spin against each other.
      maxThreads: availableParallelism(),
    });
    const { LlamaGrammarEvaluationState: GrammarState } = library;
    return { llama, GrammarState, Template: jinja.Template, explain, ...lifetimeOf(llama) };
  } catch (error) {
    throw new PawlError(
      'environment',
      `The embedded model's runtime in ${folder} does not start on this machine (${explain(error)}). ` +
        'If it is damaged, delete that folder and try again. Otherwise use another --model.',
      { cause: error },
    );
  }
}

function lifetimeOf(llama: Llama): Pick<Runtime, 'keep' | 'close'> {
  const kept = new Set<object>();
  return {
    keep(resource) {
      kept.add(resource);
      return resource;
    },
    async close() {
      await waitFor(llama.dispose(), CLOSE_TIMEOUT_MS);
      kept.clear();
    },
  };
}
