// One run in a process of its own, so that a workflow that spins or a crash takes nothing else with it.
import { on, once } from 'node:events';
import type { RunResult } from '../../../agent/events/event-schema.ts';
import { toResult } from '../../../agent/events/public-result.ts';
import type { AgentOptions } from '../../../agent/options.ts';
import { resumeRun } from '../../../agent/resume-run.ts';
import { runTask } from '../../../agent/run-task.ts';
import { holding } from '../../../agent/runs/stored-run.ts';
import { setUpAgain } from '../../../agent/set-up-again.ts';
import { type Setup, setUp } from '../../../agent/setup.ts';
import { messageOf } from '../../../core/errors.ts';
import { sleep } from '../../../core/timing.ts';
import { NO_USAGE } from '../../../core/usage.ts';
import { newHeader } from '../../../journal/new-header.ts';
import { billed, sendingThrough } from '../../common/service/meter.ts';
import { isStored, readProgress } from '../../common/service/progress.ts';

export interface Order {
  options: AgentOptions;
  prompt: string;
  runId: string;
}

export type FromChild =
  /** The run has begun, or a download is under way. */
  | { type: 'alive' }
  /** Answered with its `id`, once the request may go. */
  | { type: 'request'; id: number }
  | { type: 'billed'; id: number; usd?: number }
  | { type: 'result'; result: RunResult }
  | { type: 'cannot_start'; message: string };

const HOLDER_WAIT = { tries: 100, ms: 200 };

const tell = (message: FromChild) => new Promise((sent) => process.send?.(message, sent));

export async function workAsChild(): Promise<never> {
  const stop = new AbortController();
  for (const event of ['disconnect', 'SIGTERM']) process.on(event, () => stop.abort());
  const [order] = await once(process, 'message');
  await tell(
    await run(order, stop.signal).then(
      (result) => ({ type: 'result', result }),
      (error) => ({ type: 'cannot_start', message: messageOf(error) }),
    ),
  );
  // A workflow may have left a timer.
  process.exit(0);
}

async function run({ options, prompt, runId }: Order, signal: AbortSignal): Promise<RunResult> {
  const equip = (setup: Setup): Setup => ({
    ...setup,
    meter,
    onEvent: ({ type }) => ['progress', 'run_started', 'run_resumed'].includes(type) && tell({ type: 'alive' }),
  });
  const setup = setUp(options);
  const { store } = setup;
  if (await isStored(store, runId)) {
    // The process of an evaluation that was just killed may still be winding up.
    for (let n = 0; n < HOLDER_WAIT.tries && (await store.isLive(runId)); n++) await sleep(HOLDER_WAIT.ms, signal);
    if (await readProgress(store, runId)) {
      return holding(store, runId, async (stored, journal) => {
        const { ending } = stored.trail;
        // It may have ended with nobody left to hear. A resume would give it more tries than the others had.
        if (ending && !['cancelled', 'error'].includes(ending.outcome))
          return toResult({ type: 'run_finished', ending, changedFiles: [] }, stored.state, stored.header);
        return resumeRun(equip(setUpAgain(options, stored)), stored, journal, { signal });
      });
    }
    await store.remove(runId);
  }
  return runTask(equip(setup), prompt, signal, { ...newHeader(setup.workspace), id: runId });
}

let requests = 0;

/** A request that costs money waits for the evaluation's leave. */
const meter = sendingThrough(async (model, prepared, options) => {
  if (!(await model.cost({ ...NO_USAGE, input: 1000, output: 1000 }))) return prepared.send(options);
  const id = requests++;
  let usd: number | undefined;
  try {
    const answers = on(process, 'message', { signal: options.signal });
    void tell({ type: 'request', id });
    for await (const [answer] of answers) if (answer === id) break;
    const result = await prepared.send(options);
    usd = (await billed(model, prepared.body, result)) || undefined;
    return result;
  } finally {
    await tell({ type: 'billed', id, usd });
  }
});
