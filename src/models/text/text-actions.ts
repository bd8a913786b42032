// Lets any model act through fenced blocks. To the loop it is a model that makes calls, and to the provider one with no tools.
import { clip, listed, oneLine } from '../../core/format.ts';
import type { Json } from '../../core/json.ts';
import type { AssistantMessage } from '../../core/messages.ts';
import type { Model, ModelRequest, PreparedRequest, Reply } from '../../core/model.ts';
import { withUniqueIds } from '../call-ids.ts';
import { actionsAmong, type Call } from './calls.ts';
import { commandOf, isSame, type Reading, readReply } from './read-reply.ts';
import { PROTOCOL, type TextRecord } from './record.ts';
import { asText, pausedAtEnd } from './request.ts';
import { streamThought } from './stream.ts';

/** A request with no tools passes through, so wrapping twice is the same as wrapping once. */
export function withTextActions(model: Model): Model {
  function prepare(request: ModelRequest): PreparedRequest {
    if (request.tools.length === 0) return model.prepare(request);
    const prepared = model.prepare(asText(request));
    return {
      body: prepared.body,
      async send({ signal, onDelta }) {
        const stream = streamThought(actionsAmong(request.tools), onDelta);
        const result = await prepared.send({ signal, onDelta: stream.onDelta });
        if (result.type === 'failure') return result;
        const reply = withBlocksAsCalls(result, request, model.id);
        stream.finish(reply.message.text);
        return reply;
      },
    };
  }
  const { id, reasons, contextWindow } = model;
  return { id, reasons, contextWindow, prepare, cost: (usage) => model.cost(usage), close: model.close?.bind(model) };
}

function withBlocksAsCalls(reply: Reply, { tools, messages }: ModelRequest, model: string): Reply {
  const { message, stop } = reply;
  if (stop === 'refused' || stop === 'paused') return reply;
  const earlier = pausedAtEnd(messages).reduce((all, { text }) => all + text, '');
  const reading = readReply(earlier + message.text, tools, stop === 'cut_off');

  function recorded(changes: Partial<AssistantMessage>, isWhole: boolean, note?: string): AssistantMessage {
    const record: TextRecord = { written: message.text, isWhole, note, inner: message.native };
    return { ...message, ...changes, native: { protocol: PROTOCOL, model, data: record as Json } };
  }

  if (reading.type === 'calls') {
    // Calls that the server made all the same come after the text, and so after its blocks.
    const dropped = [...reading.dropped, ...message.calls];
    const isWhole = !reading.isCut && dropped.length + reading.takenBack.length === 0;
    const calls = withUniqueIds(reading.calls, messages);
    const changes = { text: reading.thought.slice(earlier.length), calls };
    // These blocks are complete, wherever the rest was cut off.
    return { ...reply, stop: 'finished', message: recorded(changes, isWhole, noteOn({ ...reading, dropped })) };
  }
  if (reading.type === 'invented') {
    const text = reading.text.slice(earlier.length) || '(Dropped.)';
    return { ...reply, stop: 'finished', message: recorded({ text, calls: [] }, false, INVENTED) };
  }
  if (message.calls.length > 0 || stop === 'cut_off') return reply;
  if (reading.type === 'unclosed') return { ...reply, message: recorded({}, true, UNCLOSED) };
  if (reading.text === earlier + message.text) return reply;
  return { ...reply, message: recorded({ text: reading.text.slice(earlier.length) || 'Done.' }, false) };
}

const INVENTED = 'You wrote a result yourself, so your reply was cut there and nothing ran. Send a block, then stop.';
const UNCLOSED =
  'A fenced block in your reply was never closed, so nothing ran. Send it again, with its closing fence.';

function noteOn({ calls, takenBack, dropped, isCut }: Extract<Reading, { type: 'calls' }>): string | undefined {
  const name = (call: Call) => clip(oneLine(commandOf(call) || `${call.name} ${call.arguments}`), 80);
  const names = (some: Call[]) =>
    listed(
      some.map((call) => `\`${name(call)}\``),
      5,
    );
  const drafts = takenBack.filter((draft) => !calls.some((call) => isSame(call, draft)));
  const notes = [
    drafts.length > 0 && `Not run, as you had second thoughts: ${names(drafts)}.`,
    isCut && 'The rest of your reply was dropped, as you wrote it before you had this result.',
    dropped.length > 0 && `Not run: ${names(dropped)}.`,
  ].filter(Boolean);
  return notes.length > 0 ? `[Pawl] ${notes.join(' ')} Send one block at a time, or none to finish.` : undefined;
}
