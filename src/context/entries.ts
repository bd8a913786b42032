// The pieces of a conversation: who said each, in which step, how large it is, and what a compaction does to it.
import type { Changes, Cut, Stub } from '../core/compaction.ts';
import { isObject } from '../core/json.ts';
import { type Message, text } from '../core/messages.ts';

export interface Entry {
  /** A `note` stands for the steps that a compaction took away. */
  kind: 'user' | 'reply' | 'result' | 'notice' | 'note';
  /** A step is a reply and all that follows it, so a call and its result are never in different ones. */
  step: number;
  index: number;
  message: Message;
  tokens: number;
  /** A notice that goes out as a part of the result before it. */
  isAttached?: boolean;
}

export const BYTES_PER_TOKEN = 4;
/** Providers scale an image down to about this. */
const IMAGE_TOKENS = 1600;
/** The role and the id around each message and each call. */
export const FRAME_TOKENS = 12;

/** By bytes, since a character outside ASCII costs more than one within. */
export const tokensIn = (words: string) => Math.ceil(Buffer.byteLength(words) / BYTES_PER_TOKEN);

export const sizeOf = (entries: readonly Entry[]) => entries.reduce((sum, { tokens }) => sum + tokens, 0);

export const lastStepOf = (entries: readonly Entry[]) => entries.reduce((last, { step }) => Math.max(last, step), 0);

export const hasImage = ({ message }: Entry) =>
  message.role !== 'assistant' && message.content.some(({ type }) => type === 'image');

export function sized({ kind, step, index, message, isAttached }: Omit<Entry, 'tokens'>): Entry {
  const parts =
    message.role === 'assistant'
      ? [
          tokensIn(message.text + message.reasoning),
          ...message.calls.map((call) => FRAME_TOKENS + tokensIn(call.arguments)),
        ]
      : message.content.map((part) => (part.type === 'text' ? tokensIn(part.text) : IMAGE_TOKENS));
  return { kind, step, index, message, isAttached, tokens: parts.reduce((sum, tokens) => sum + tokens, FRAME_TOKENS) };
}

export function withStub(entry: Entry, stub: Stub | undefined): Entry {
  const { message } = entry;
  if (!stub || entry.kind === 'user') return entry;
  if (message.role !== 'assistant') return sized({ ...entry, message: { ...message, content: [text(stub.text)] } });
  const calls = message.calls.map((call, n) => ({ ...call, arguments: stub.arguments?.[n] ?? call.arguments }));
  return sized({ ...entry, message: { ...message, text: stub.text, calls } });
}

/** Providers bind reasoning to all that came before it, so none outlives a compaction. */
export function withoutReasoning(entry: Entry): Entry {
  const { message } = entry;
  if (message.role !== 'assistant' || !(message.reasoning || message.native)) return entry;
  const { native } = message;
  const stale = native && isObject(native.data) ? { ...native, data: { ...native.data, isStale: true } } : undefined;
  return sized({ ...entry, message: { ...message, reasoning: '', native: stale } });
}

export function compacted(entries: readonly Entry[], { stubs, cut }: Changes): Entry[] {
  const byPlace = new Map(stubs.map((stub) => [`${stub.step}.${stub.index}`, stub]));
  const shorter = entries.map((entry) =>
    withStub(withoutReasoning(entry), byPlace.get(`${entry.step}.${entry.index}`)),
  );
  return cut ? withCut(shorter, cut) : shorter;
}

/** What the user said always stays, and so does what the harness said that the model has yet to answer. */
export const outlivesCut = ({ kind, step }: Entry, lastStep: number) =>
  kind === 'user' || (kind === 'notice' && step === lastStep);

function withCut(entries: readonly Entry[], { keepFrom, note }: Cut): Entry[] {
  const lastStep = lastStepOf(entries);
  const tail = entries.filter(({ kind, step }) => step >= keepFrom && kind !== 'note');
  const head = entries
    .filter((entry) => entry.step < keepFrom && outlivesCut(entry, lastStep))
    .map((entry): Entry => ({ ...entry, isAttached: false }));
  // The note goes after the task but ahead of the user's latest message, which so has the last word.
  const latest = head.findLastIndex(({ kind }) => kind === 'user');
  const place = tail.some(({ kind }) => kind === 'user') ? latest + 1 : Math.max(1, latest);
  const message: Message = { role: 'user', content: [text(note)] };

  return [...head.toSpliced(place, 0, sized({ kind: 'note', step: keepFrom - 1, index: -1, message })), ...tail];
}

export function toMessages(entries: readonly Entry[]): Message[] {
  const messages: Message[] = [];
  for (const { message, isAttached } of entries) {
    const last = isAttached ? messages.at(-1) : undefined;
    if (last?.role === 'tool' && message.role === 'user')
      messages[messages.length - 1] = { ...last, content: [...last.content, ...message.content] };
    else messages.push(message);
  }
  return messages;
}
