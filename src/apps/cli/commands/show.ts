import { toPublic } from '../../../agent/public-events.ts';
import { PawlError, usageError } from '../../../core/errors.ts';
import { count } from '../../../core/format.ts';
import { NEW_RUN, nextState } from '../../../core/run-state.ts';
import type { Store } from '../../../core/store.ts';
import { createRequestLog } from '../../../journal/request-log.ts';
import { parseFlags } from '../flags.ts';
import { findRun, openStore, warnOfDamage } from '../stored-runs.ts';
import { printJson, stderr, stdout } from '../terminal.ts';
import { createTranscript } from '../transcript.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('show', args, { last: 'switch', request: 'value', full: 'switch' });
  const store = openStore();
  const header = await findRun(store, flags);
  const request = flags.value('request');
  if (request !== undefined) {
    const body = await requestBody(store, header.id, request);
    // Into a pipe or a file go the very bytes.
    if (stdout.isTerminal()) stdout.line(Buffer.from(body).toString('utf8'));
    else stdout.raw(body);
    return 0;
  }

  const print = createTranscript(flags.has('full'));
  let state = NEW_RUN;
  let isFinished = false;
  for await (const event of store.read(header.id, warnOfDamage)) {
    state = nextState(state, event);
    isFinished = event.type === 'run_finished' || (isFinished && ['checkpoint', 'undo_started'].includes(event.type));
    const shown = toPublic(event, state, header);
    if (!flags.has('json')) print(event, shown);
    else if (shown) printJson(shown);
  }
  if (!isFinished) {
    const isLive = await store.isLive(header.id);
    stderr.line(
      isLive
        ? 'This run is still going.'
        : 'This run has no ending: it was killed, or the disk failed. pawl resume goes on with it.',
      'yellow',
    );
  }
  return 0;
}

async function requestBody(store: Store, id: string, wanted: string): Promise<Uint8Array> {
  if (!/^[1-9]\d*$/.test(wanted)) throw usageError(`--request must be a whole number from 1, but it is "${wanted}".`);
  const log = createRequestLog();
  let number = 0;
  let isDamaged = false;
  const damaged = () => new PawlError('environment', `The journal is damaged, so request ${wanted} cannot be rebuilt.`);
  for await (const event of store.read(id, () => (isDamaged = true))) {
    if (event.type !== 'request') continue;
    log.apply(event);
    number = event.number;
    if (number < Number(wanted)) continue;
    const body = log.body();
    if (number > Number(wanted) || !body) throw damaged();
    return body;
  }
  throw isDamaged ? damaged() : usageError(`Run ${id} sent only ${count(number, 'request')}.`);
}
