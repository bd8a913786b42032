import { offeredIn, type RunEvent, type Terms } from '../core/events.ts';
import { type Message, type Said, text } from '../core/messages.ts';
import type { ModelRequest } from '../core/model.ts';
import { compacted, type Entry, hasImage, sized, sizeOf, tokensIn, toMessages } from './entries.ts';
import { createMeter, type Meter } from './meter.ts';

/** What the model sees, folded from a run's events. A message that has been sent changes only at a compaction. */
export interface Conversation {
  /** `atMs` is when it happened. */
  apply(event: RunEvent, atMs?: number): void;
  request(): ModelRequest;
  /** Whether images came in after the model's last reply. */
  hasNewImages(): boolean;
  entries(): readonly Entry[];
  /** Every notice and loaded skill as it was first said, whatever compaction has done to it since. */
  instructions(): readonly Entry[];
  size(): Size;
  past(): Readonly<Past>;
  readonly meter: Omit<Meter, 'apply'>;
  /** Of every call in the run, since the journal pairs calls and results by id across compactions too. */
  readonly callIds: Set<string>;
}

/** In estimated tokens. */
export interface Size {
  /** The system prompt and the tools. */
  fixed: number;
  /** The task and the user's other messages. */
  said: number;
  total: number;
}

/** What a compaction needs to know that is not in the messages. */
export interface Past {
  terms?: Terms;
  isFork: boolean;
  summary?: string;
  digestsInARow: number;
  exchanges: Exchange[];
}

/** The words with which the model ended a turn, and the user's next. */
export interface Exchange {
  step: number;
  said: string;
  isQuestion: boolean;
  answer: string;
}

export function createConversation(): Conversation {
  const meter = createMeter();
  const callIds = new Set<string>();
  /** The calls of programs that have yet to finish. */
  const inner = new Set<string>();
  const past: Past = { isFork: false, digestsInARow: 0, exchanges: [] };
  let lastWords: Omit<Exchange, 'answer'> | undefined;
  let system = '';
  let entries: Entry[] = [];
  const instructions: Entry[] = [];
  let [fixed, said, spoken] = [0, 0, 0];
  let [step, index, sent] = [0, 0, 0];
  const firstUnanswered = () => entries.findLastIndex(({ kind }) => kind === 'reply') + 1;
  const isResult = (entry: Entry | undefined) => entry?.kind === 'result' || entry?.isAttached === true;

  function add(kind: Entry['kind'], message: Message, place = entries.length, isAttached = false): void {
    const entry = sized({ kind, step, index: index++, message, isAttached });
    entries.splice(place, 0, entry);
    spoken += entry.tokens;
    if (kind === 'user') said += entry.tokens;
    if (kind === 'notice' || (message.role === 'tool' && message.name === 'skill')) instructions.push(entry);
  }

  function replaceAll(changed: Entry[]): void {
    entries = changed;
    spoken = sizeOf(entries);
    said = sizeOf(entries.filter(({ kind }) => kind === 'user'));
  }

  function takeTerms(terms: Terms): void {
    Object.assign(past, { terms, digestsInARow: 0 });
    fixed = tokensIn(system + JSON.stringify(offeredIn(terms)));
  }

  function withdrawImages(reason: string): void {
    const standIn = text(`[The provider did not accept this image: ${reason}]`);
    const from = firstUnanswered();
    const withdrawn = entries.map((entry, n) => {
      const { message } = entry;
      if (n < from || message.role === 'assistant') return entry;
      const content = message.content.map((part) => (part.type === 'image' ? standIn : part));
      return sized({ ...entry, message: { ...message, content } });
    });
    replaceAll(withdrawn);
  }

  function apply(event: RunEvent, atMs = 0): void {
    meter.apply(event, fixed + spoken, atMs);
    if (event.type === 'run_started') {
      system = event.system;
      takeTerms(event);
      add('user', fromUser(event.task, event.images));
    } else if (event.type === 'run_resumed') {
      takeTerms(event);
    } else if (event.type === 'run_forked') {
      past.isFork = true;
    } else if (event.type === 'user_message') {
      add('user', fromUser(event.text, event.images));
      if (lastWords) past.exchanges.push({ ...lastWords, answer: event.text });
      lastWords = undefined;
    } else if (event.type === 'request') {
      sent = entries.length;
    } else if (event.type === 'reply') {
      [step, index] = [event.step, 0];
      for (const { id } of event.message.calls) callIds.add(id);
      add('reply', event.message);
      const { text: said, calls } = event.message;
      lastWords = said && calls.length === 0 ? { step, said, isQuestion: /[?？؟]/.test(said) } : undefined;
    } else if (event.type === 'inner_call') {
      inner.add(event.call.id);
    } else if (event.type === 'call_finished') {
      const { callId, name, content, status, says } = event;
      if (says?.type === 'stop')
        lastWords = { step, said: `${says.reason}\n${says.question ?? ''}`.trim(), isQuestion: Boolean(says.question) };
      if (inner.delete(callId)) return;
      // Results follow their calls at once, ahead of what the user said while those waited.
      const place = Math.max(sent, entries.findLastIndex((entry) => entry.kind === 'reply' || isResult(entry)) + 1);
      add('result', { role: 'tool', callId, name, content, isError: status !== 'ok' }, place);
    } else if (event.type === 'notice') {
      // Some chat templates refuse a user message after a tool's, or drop the earlier reasoning when they meet one.
      add(
        'notice',
        fromUser(`[Pawl] ${event.text}`),
        entries.length,
        isResult(entries.at(-1)) && entries.length > sent,
      );
    } else if (event.type === 'images_withdrawn') {
      withdrawImages(event.reason);
    } else if (event.type === 'compaction') {
      replaceAll(compacted(entries, { stubs: event.stubs ?? [], cut: event.cut }));
      sent = entries.findLastIndex((entry) => !isResult(entry)) + 1;
      if (!event.cut) return;
      past.summary = event.cut.summary;
      past.digestsInARow = event.method === 'digest' ? past.digestsInARow + 1 : 0;
    }
  }

  return {
    apply,
    meter,
    callIds,
    entries: () => entries,
    instructions: () => instructions,
    past: () => past,
    size: () => ({ fixed, said, total: fixed + spoken }),
    request() {
      const { concessions } = meter.learnt();
      return { system, tools: past.terms ? offeredIn(past.terms) : [], messages: toMessages(entries), concessions };
    },
    hasNewImages: () => entries.slice(firstUnanswered()).some(hasImage),
  };
}

const fromUser = (words: string, images: Said['images'] = []): Message => ({
  role: 'user',
  content: [text(words), ...images],
});
