// A fleet's database as an earlier release left it, with a run that waits for an answer.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { installed } from '../../../scripts/fleet/servers.mjs';
import { startScriptedServer } from '../../../src/testing/index.ts';
import { thaw } from '../../stored/archive.ts';
import { DONE } from '../../support/play.ts';

export async function storedFleet() {
  const model = await startScriptedServer(() => DONE);
  const { root, facts, at } = thaw('0.1-fleet', { model: model.url });
  return {
    ...facts,
    model,
    load: (url: string) =>
      execFileSync(installed('psql'), ['-q', '-v', 'ON_ERROR_STOP=1', '-f', join(root, 'tables.sql'), url]),
    /** Rejects if the workflow that this worker runs would have gone another way. */
    replayOn(worker: { home: string }) {
      Runtime.install({ logger: new DefaultLogger('WARN') });
      const folder = join(worker.home, 'fleet');
      const codePath = join(folder, readdirSync(folder).find((name) => name.startsWith('workflow-')) ?? '');
      return Worker.runReplayHistory({ workflowBundle: { codePath } }, JSON.parse(at('.').text('history.json') ?? ''));
    },
  };
}
