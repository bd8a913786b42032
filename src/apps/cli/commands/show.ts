import type { RunResult } from '../../../agent/events/event-schema.ts';
import { toPublic } from '../../../agent/events/public-events.ts';
import { toResult } from '../../../agent/events/public-result.ts';
import { toTeamEvent } from '../../../agent/events/team-events.ts';
import { PawlError, usageError } from '../../../core/errors.ts';
import { count } from '../../../core/format.ts';
import { NEW_RUN, nextState } from '../../../core/run-state.ts';
import type { RunHeader, Store } from '../../../core/store.ts';
import { findRequest } from '../../../journal/request-log.ts';
import { openStore } from '../../common/open-store.ts';
import { markdownReceipt } from '../../common/receipt.ts';
import { FLAGS } from '../command-flags.ts';
import { printNextStep } from '../describe.ts';
import { numberIn, refuseBoth } from '../flag-values.ts';
import { parseFlags } from '../flags.ts';
import { findRun, warnOfDamage } from '../stored-runs.ts';
import { createTeamLog } from '../team-log.ts';
import { printJson, stderr, stdout, warn } from '../terminal.ts';
import { createTranscript } from '../transcript.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('show', args, FLAGS.show);
  const store = openStore();
  const header = await findRun(store, flags);
  refuseBoth(flags, 'receipt', 'request');
  const request = numberIn(flags, 'request', 1);
  if (flags.has('receipt')) {
    const result = await resultOf(store, header);
    if (flags.has('json')) printJson(result);
    else stdout.line(markdownReceipt(result));
    return 0;
  }
  if (request !== undefined) {
    const body = await requestBody(store, header.id, request);
    // Into a pipe or a file go the very bytes.
    if (stdout.isTerminal()) stdout.line(Buffer.from(body).toString('utf8'));
    else stdout.raw(body);
    return 0;
  }

  const print = createTranscript(flags.has('full'));
  const team = createTeamLog(stdout, { isStored: true, isFull: flags.has('full') });
  if (header.parent && !flags.has('json')) stdout.line(`Started by run ${header.parent}`, 'dim');
  let state = NEW_RUN;
  let isFinished = false;
  let result: RunResult | undefined;
  for await (const event of store.read(header.id, warnOfDamage)) {
    state = nextState(state, event);
    isFinished = event.type === 'run_finished' || (isFinished && ['checkpoint', 'undo_started'].includes(event.type));
    const shown = toPublic(event, state, header);
    if (shown?.type === 'result') result = shown;
    if (flags.has('json')) {
      if (shown) printJson(shown);
      continue;
    }
    const ofTeam = toTeamEvent(event, state);
    if (event.type === 'run_resumed') team.restart();
    if (ofTeam) team.tell(ofTeam, Date.parse(event.at));
    else print(event, shown);
  }
  if (isFinished && result && !header.parent && !flags.has('json')) await printNextStep(stdout, result, store);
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

async function resultOf(store: Store, header: RunHeader): Promise<RunResult> {
  let state = NEW_RUN;
  let result: RunResult | undefined;
  let wasUndone = false;
  for await (const event of store.read(header.id, warnOfDamage)) {
    state = nextState(state, event);
    if (event.type === 'run_finished') [result, wasUndone] = [toResult(event, state, header), false];
    if (event.type === 'run_resumed') result = undefined;
    if (event.type === 'undo_started') wasUndone = event.by === 'undo';
  }
  if (wasUndone) warn('This run has been undone since, so the receipt is not of the files as they are now.');
  if (result) return result;
  const next = (await store.isLive(header.id)) ? 'Wait for it.' : `Go on with: pawl resume ${header.id}`;
  throw usageError(`Run ${header.id} has not ended, so it has no receipt. ${next}`);
}

async function requestBody(store: Store, id: string, wanted: number): Promise<Uint8Array> {
  let isDamaged = false;
  const events = store.read(id, () => (isDamaged = true));
  const { body, last } = await findRequest(events, wanted);
  if (body) return body;
  if (last < wanted && !isDamaged) throw usageError(`Run ${id} sent only ${count(last, 'request')}.`);
  throw new PawlError('environment', `The journal is damaged, so request ${wanted} cannot be rebuilt.`);
}
