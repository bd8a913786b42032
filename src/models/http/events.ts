import { createParser } from 'eventsource-parser';
import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import { isBlank, objectIn, objectsIn } from '../fields.ts';

/** Why a body is not a reply. */
export type Flaw = { type: 'web_page' | 'garbled'; sample: string } | { type: 'too_large' };

export interface EventDecoder {
  /** Takes the body in pieces, split anywhere. */
  feed(bytes: Uint8Array): void;
  end(): void;
  readonly state: { sawDone: boolean; flaw?: Flaw };
}

/** The longest replies are 384K tokens, at some 300 bytes of framing each. */
export const MAX_STREAM_BYTES = 256 * 2 ** 20;
export const MAX_EVENT_LENGTH = 32 * 2 ** 20;
const SAMPLE_LENGTH = 8192;

interface Framing {
  feed(text: string): void;
  end(): void;
}

/**
 * Bytes to JSON events. The body's first character decides how it is framed, since servers mislabel it:
 * server-sent events, JSON lines, or one whole document from a server that ignored `stream`.
 */
export function decodeEvents(onEvent: (event: JsonObject) => void): EventDecoder {
  const state: EventDecoder['state'] = { sawDone: false };
  const utf8 = new TextDecoder();
  let framing: Framing | undefined;
  let size = 0;
  let opening = '';
  let events = 0;

  function onPayload(payload: string): void {
    if (state.flaw || state.sawDone || isBlank(payload)) return;
    events++;
    const value = parseJson(payload);
    if (isObject(value)) onEvent(objectIn(value));
    else if (Array.isArray(value)) for (const event of objectsIn(value)) onEvent(event);
    else if (payload.trim() === '[DONE]') state.sawDone = true;
    // Skipping it could drop a piece from the middle of a file that is being written.
    else state.flaw = { type: 'garbled', sample: payload.slice(0, SAMPLE_LENGTH) };
  }

  function onOverflow(): void {
    state.flaw ??= { type: 'too_large' };
  }

  return {
    state,
    feed(bytes) {
      size += bytes.length;
      if (size > MAX_STREAM_BYTES) onOverflow();
      if (state.flaw) return;
      const decoded = utf8.decode(bytes, { stream: true });
      const text = framing ? decoded : decoded.trimStart();
      if (!text) return;
      if (opening.length < SAMPLE_LENGTH) opening += text.slice(0, SAMPLE_LENGTH);
      if (opening.startsWith('<')) state.flaw = { type: 'web_page', sample: opening };
      framing ??= (/^[{[]/.test(text) ? jsonFraming : sseFraming)(onPayload, onOverflow);
      framing.feed(text);
    },
    end() {
      if (state.flaw) return;
      framing?.end();
      if (events === 0 && opening && !opening.startsWith(':')) state.flaw ??= { type: 'garbled', sample: opening };
    },
  };
}

function sseFraming(onPayload: (payload: string) => void, onOverflow: () => void): Framing {
  let isOver = false;
  /** Gemini reports a failure in mid-stream as bare, indented JSON, outside any event. */
  let stray = '';
  const parser = createParser({
    maxBufferSize: MAX_EVENT_LENGTH,
    onEvent({ event, data }) {
      const value = isOver || event === 'error' ? parseJson(data) : null;
      if (event === 'error' && !objectIn(value).error) onPayload(JSON.stringify({ error: value ?? data }));
      // Half an event at the very end is a stream that broke off, not a garbled one.
      else if (value !== undefined || data === '[DONE]') onPayload(data);
    },
    onError({ type, field, value = '', line = '' }) {
      if (type === 'max-buffer-size-exceeded') onOverflow();
      // Older llama-servers send errors in a field of their own invention.
      else if (field === 'error') onPayload(JSON.stringify({ error: parseJson(value) ?? value }));
      else if (stray.length < SAMPLE_LENGTH) stray = line.startsWith('{') ? line : stray + line;
    },
  });
  return {
    feed: (text) => parser.feed(text),
    end() {
      isOver = true;
      parser.feed('\n\n');
      if (objectIn(parseJson(stray)).error) onPayload(stray);
    },
  };
}

function jsonFraming(onPayload: (payload: string) => void, onOverflow: () => void): Framing {
  let pending = '';
  /** Known at the first line end: if that line is not JSON by itself, the body is one indented document. */
  let layout: 'lines' | 'document' | undefined;
  return {
    feed(text) {
      pending += text;
      if (layout !== 'document' && text.includes('\n')) {
        const lines = pending.split('\n');
        layout ??= parseJson(lines[0] ?? '') === undefined ? 'document' : 'lines';
        if (layout === 'lines') {
          pending = lines.pop() ?? '';
          for (const line of lines) onPayload(line);
        }
      }
      if (pending.length > MAX_EVENT_LENGTH) onOverflow();
    },
    end() {
      if (parseJson(pending) !== undefined) onPayload(pending);
    },
  };
}
