// Carries out a compaction: the policy in context/ decides, and this gives it a file, a model and the journal.
import { compact } from '../context/compaction.ts';
import type { Conversation } from '../context/conversation.ts';
import { hasImage } from '../context/entries.ts';
import { factsOf } from '../context/facts.ts';
import { roomFor, windowAfterOverflow } from '../context/room.ts';
import type { Compaction } from '../core/compaction.ts';
import type { Failure, Model } from '../core/model.ts';
import type { Ending } from '../core/outcome.ts';
import { statedWindow } from '../models/stated-window.ts';
import { gather } from './extension.ts';
import { activeModel, roomOf, windowsOf } from './models.ts';
import type { LoopParts } from './parts.ts';
import type { Run } from './run.ts';
import { summarise } from './summarise.ts';

/** After an overflow, the most that may stay of what can be dropped, whatever the window is thought to be. */
const AFTER_OVERFLOW = 0.75;

/** Gives an ending where no compaction can make the conversation fit. */
export async function makeRoom(
  run: Run,
  parts: LoopParts,
  model: Model,
  overflow?: Failure,
): Promise<Ending | undefined> {
  const { conversation } = run;
  const size = conversation.size();
  const { scale, window: learnt } = conversation.meter.learnt();
  const window = overflow && windowShownBy(overflow, conversation);
  const room = roomFor(size, windowsOf(model, parts), { scale, window: window ?? learnt });
  const floor = size.fixed + size.said;
  if (room.isTooSmall) return doesNotFit(run, model, room.window, overflow);
  if (size.total === floor) return doesNotFit(run, model, undefined, overflow);
  const limit = overflow ? Math.min(room.limit, floor + (size.total - floor) * AFTER_OVERFLOW) : room.limit;

  const hasShrunk = await shrink(run, parts, { model, limit }, { cause: overflow ? 'overflow' : 'near_limit', window });
  return run.interruption() ?? (overflow && !hasShrunk ? doesNotFit(run, model, undefined, overflow) : undefined);
}

export async function compactOnRequest(run: Run, parts: LoopParts, focus: string | undefined): Promise<void> {
  const model = await activeModel(run, parts);
  const { limit, isTooSmall } = roomOf(run, parts, model);
  const hasOldSteps = run.conversation.entries().filter(({ kind }) => kind === 'reply').length > 1;
  const hasShrunk =
    hasOldSteps && !isTooSmall && (await shrink(run, parts, { model, limit }, { cause: 'requested' }, focus));
  if (!hasShrunk && !run.interruption()) await run.warnOnce('A summary would not make this conversation any shorter.');
}

async function shrink(
  run: Run,
  parts: LoopParts,
  active: { model: Model; limit: number },
  why: Pick<Compaction, 'cause' | 'window'>,
  focus?: string,
): Promise<boolean> {
  const { conversation } = run;
  const [{ total }, { scale }] = [conversation.size(), conversation.meter.learnt()];
  const file = run.journal.files.openOutput();
  try {
    const { tokens, archive, ...changes } = await compact(conversation, active.limit, {
      archivePath: file?.path,
      isRequested: why.cause === 'requested',
      facts: async () => [
        ...factsOf(conversation, run.state, await parts.files.changed(run), parts.environment.root),
        ...(await gather(parts.extensions, (it) => it.facts?.(run))).map(parts.redactor.text),
      ],
      summarise: (steps, most) => summarise(run, parts, active, steps, most, focus),
    });
    // A resume should have the summary that was cut short, and not a digest in its place.
    if (run.interruption() || tokens >= total) return false;
    if (!file?.write(Buffer.from(parts.redactor.text(archive)))) {
      await run.warnOnce('There is no room to save what compaction removes, so the model cannot read it again.');
    }
    const [tokensBefore, tokensAfter] = [Math.round(total * scale), Math.round(tokens * scale)];
    await run.record({ type: 'compaction', ...why, tokensBefore, tokensAfter, ...changes });
    return true;
  } finally {
    file?.close();
  }
}

function windowShownBy(overflow: Failure, conversation: Conversation): number | undefined {
  const stated = statedWindow(overflow.message);
  // Images can make a body too many bytes, which says nothing of the window.
  if (!stated && conversation.entries().some(hasImage)) return undefined;
  return windowAfterOverflow(conversation.size(), conversation.meter.learnt().scale, stated);
}

function doesNotFit(run: Run, model: Model, window: number | undefined, overflow: Failure | undefined): Ending {
  const { fixed, said } = run.conversation.size();
  const where = `the window of ${model.id}${window ? `, which is ${window} tokens` : ''}`;
  const remedy =
    said > fixed
      ? 'a new run with a shorter task, and long material in a file for the model to read'
      : 'shorter instruction files, or fewer tools';
  const lines = [
    overflow?.message,
    `The system prompt and the tools take about ${fixed} tokens and your own messages about ${said}, and none of that is ever dropped. It leaves no room to work in ${where}.`,
    `It needs a larger window, or else ${remedy}.`,
  ];
  return { outcome: 'error', reason: 'context_overflow', message: lines.filter(Boolean).join('\n') };
}
