// The inner loop: ask the model, run its calls, and go round until it stops calling.
import type { Reply } from '../core/model.ts';
import type { Ending } from '../core/outcome.ts';
import { recordOf } from '../models/text/record.ts';
import { askModel } from './ask-model.ts';
import { skipCalls } from './finish-call.ts';
import type { LoopParts } from './parts.ts';
import type { Run } from './run.ts';
import { runCalls } from './run-calls.ts';
import { actsInText, callsInText } from './text-calls.ts';

/** Replies in a row that neither act nor answer. */
const MAX_UNUSABLE = 3;

const CUT_OFF =
  'Your reply was cut off at the output limit, so none of its calls ran. ' +
  'Go on in smaller pieces: split a large write into a short one followed by edits.';
const EMPTY = 'Your reply was empty. Call a tool to go on, or say what you did.';
const CALL_AS_TEXT =
  'You wrote a tool call as text, so nothing ran. Make it a real tool call, or, if it was an example, put it in words.';
const NOT_A_BLOCK = "Nothing ran: a tool call must be a fenced block, tagged with the tool's name.";

/** Gives undefined when the model says that it is done, and an ending when something else stops the run. */
export async function runLoop(run: Run, parts: LoopParts): Promise<Ending | undefined> {
  let unusable = 0;
  // A resumed run may have stopped half-way through dealing with a reply.
  for (let open = run.state.openReply; ; open = undefined) {
    const reply = open ?? (await askModel(run, parts));
    if ('outcome' in reply) return reply;
    const { calls, text } = reply.message;

    if (reply.stop === 'refused') {
      await skipCalls(run, 'Not run: the reply was a refusal.');
      return { outcome: 'failed', reason: 'refused', message: `The model refused. ${text}`.trim() };
    }

    const correction = correctionFor(reply, run, parts);
    if (correction) {
      await skipCalls(run, 'Not run.');
      if (++unusable > MAX_UNUSABLE) return unusableReplies(correction);
      await run.record({ type: 'notice', text: correction });
      continue;
    }
    unusable = 0;

    if (calls.length === 0 && reply.stop === 'finished') {
      if (await parts.hearUser?.(run)) continue;
      return undefined;
    }
    const ending = (await runCalls(run, parts)) ?? stoppedByModel(run);
    if (ending) return ending;
    await parts.afterStep?.(run);
  }
}

/** What to tell the model about a reply that must not be taken as either an action or an answer. */
function correctionFor({ stop, message }: Pick<Reply, 'stop' | 'message'>, run: Run, { tools }: LoopParts) {
  if (stop === 'cut_off') return CUT_OFF;
  if (stop === 'paused' || message.calls.length > 0) return undefined;
  if (!message.text.trim()) return EMPTY;
  if (callsInText(message.text, tools)) return actsInText(run) ? NOT_A_BLOCK : CALL_AS_TEXT;
  return recordOf(message)?.note;
}

function stoppedByModel({ state: { stop, told } }: Run): Ending | undefined {
  if (!stop) return undefined;
  const when = told.wrap_up ? ', as its budget was running out' : '';
  if (!stop.question)
    return { outcome: 'failed', reason: 'gave_up', message: `The model gave up${when}: ${stop.reason}` };
  return { outcome: 'needs_user', reason: 'question', message: `The model asks: ${stop.question}` };
}

function unusableReplies(correction: string): Ending {
  const faults: Record<string, string> = {
    [CUT_OFF]: 'cut off',
    [EMPTY]: 'empty',
    [CALL_AS_TEXT]: 'a tool call written as text',
  };
  const fault = faults[correction] ?? 'not a well-formed block';
  return {
    outcome: 'stuck',
    reason: 'unusable_replies',
    message: `${MAX_UNUSABLE + 1} replies in a row could not be used; the last was ${fault}.`,
  };
}
