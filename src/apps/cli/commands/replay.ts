import { type Difference, replayTree } from '../../../agent/replay/replay.ts';
import { requireTopRun } from '../../../agent/runs/stored-run.ts';
import { count } from '../../../core/format.ts';
import { openStore } from '../../common/open-store.ts';
import { FLAGS } from '../command-flags.ts';
import { parseFlags } from '../flags.ts';
import { findRun } from '../stored-runs.ts';
import { printJson, stdout, warn } from '../terminal.ts';

const CONTEXT_CHARS = 80;

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('replay', args, FLAGS.replay);
  const store = openStore();
  const { id } = await requireTopRun(store, await findRun(store, flags));
  const { requests, isByteExact, difference: found } = await replayTree(store, id, warn);
  const difference = found ? narrowed(found) : null;
  const compared = isByteExact ? 'bytes' : 'conversations';

  if (flags.has('json')) printJson({ type: 'replay', run_id: id, same_requests: requests, compared, difference });
  else if (difference) {
    const { request, step, offset, recorded, replayed } = difference;
    const whose = found?.worker ? ` of the worker ${found.worker.name}, run ${found.worker.runId},` : '';
    stdout.line(
      `Request ${request} (step ${step})${whose} differs${offset === null ? '' : `, from character ${offset}`}.`,
      'red',
    );
    stdout.line(`  recorded: ${recorded ?? 'none, or none that the journal can still rebuild'}`);
    stdout.line(`  replayed: ${replayed ?? 'none: the harness stopped before it'}`);
  } else {
    const how = isByteExact ? 'byte for byte' : "as conversations: the model's own encoding needs the model";
    stdout.line(`${count(requests, 'request')} came out the same, ${how}.`, 'green');
  }
  return difference ? 1 : 0;
}

/** The text around the first character that differs. */
function narrowed({ worker, request, step, recorded, replayed }: Difference) {
  let offset = 0;
  const isPair = recorded !== undefined && replayed !== undefined;
  while (isPair && offset < recorded.length && recorded[offset] === replayed[offset]) offset++;
  const around = (text: string | undefined) =>
    (isPair
      ? text?.slice(Math.max(0, offset - CONTEXT_CHARS), offset + CONTEXT_CHARS)
      : text?.slice(-2 * CONTEXT_CHARS)
    )?.toWellFormed() ?? null;
  return {
    worker_run_id: worker?.runId,
    request,
    step,
    offset: isPair ? offset : null,
    recorded: around(recorded),
    replayed: around(replayed),
  };
}
