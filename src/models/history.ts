// Turns any history into one that every API accepts. Each repair depends only on what precedes it, so a longer
// history gives a longer list with the same beginning, and the providers' caches and signatures stay valid.
import { isObject, type JsonObject, parseJson } from '../core/json.ts';
import { type Content, type Image, type ToolCall, type ToolMessage, text, textOf } from '../core/messages.ts';
import type { ModelRequest } from '../core/model.ts';
import { claimId } from './call-ids.ts';
import { isBlank, objectIn, wellFormedJson } from './fields.ts';
import { type Native, nativeOf } from './native.ts';

/** A call that is fit to send: a portable id and name, and arguments that are a JSON object. */
export interface Call extends ToolCall {
  input: JsonObject;
}

export interface Result {
  call: Call;
  /** Never blank. */
  text: string;
  images: Image[];
  isError: boolean;
}

export interface AssistantTurn {
  role: 'assistant';
  /** Empty, or more than white space. */
  text: string;
  calls: Call[];
  native?: Native;
}

/**
 * The list starts with a user turn. Calls are followed at once by their results, one each, in order. An assistant
 * turn is last, or followed by another, only if it is paused. Nothing is empty.
 */
export type Turn = { role: 'user'; content: Content[] } | AssistantTurn | { role: 'results'; results: Result[] };

/** Whether a reply's native form may be sent back, after these turns. */
export type AcceptsNative = (native: Native, earlier: readonly Turn[]) => boolean;

const NO_RESULT = 'This call has no result: it was interrupted, and may or may not have run.';

const PORTABLE_ID = /^[\w-]{1,40}$/;

export function toTurns({ messages, tools }: ModelRequest, accepts: AcceptsNative, validId = PORTABLE_ID): Turn[] {
  const turns: Turn[] = [];
  const takenIds = new Set<string>();
  const offered = new Set(tools.map((tool) => tool.name));
  /** The last reply's calls, and what the user said since: that waits until the results are in. */
  let open: { id: string; call: Call; answer?: ToolMessage }[] = [];
  let said: Content[][] = [];

  function endUserSide(): void {
    if (open.length > 0)
      turns.push({ role: 'results', results: open.map(({ call, answer }) => toResult(call, answer)) });
    for (const content of said) if (content.length > 0) turns.push({ role: 'user', content });
    open = [];
    said = [];
    const last = turns.at(-1);
    if (!last || (last.role === 'assistant' && !last.native?.resume)) {
      turns.push({ role: 'user', content: [text('Continue.')] });
    }
  }

  for (const message of messages) {
    if (message.role === 'user') {
      said.push(message.content.filter(hasSubstance));
    } else if (message.role === 'tool') {
      const asked = open.filter(({ id }) => id === message.callId);
      const waiting = asked.find(({ answer }) => !answer);
      if (waiting) waiting.answer = message;
      else if (asked.length === 0) said.push(asNote(message));
    } else {
      endUserSide();
      open = message.calls.map((call) => ({ id: call.id, call: toCall(call, validId, takenIds, offered) }));
      const native = nativeOf(message);
      const turn: AssistantTurn = {
        role: 'assistant',
        text: isBlank(message.text) ? '' : message.text,
        calls: open.map(({ call }) => call),
        native: native && accepts(native, turns) ? native : undefined,
      };
      if (turn.text || turn.calls.length > 0 || turn.native?.resume) turns.push(turn);
    }
  }
  endUserSide();
  return turns;
}

const hasSubstance = (part: Content) => !isBlank(part.type === 'text' ? part.text : part.data);

export const imagesIn = (content: readonly Content[]): Image[] => content.filter((part) => part.type === 'image');

export const dataUrl = (image: Image) => `data:${image.mediaType};base64,${image.data}`;

/** The images of some results, as content of their own, for where a result can hold only text. */
export function imagesAsContent(results: readonly Result[]): Content[] {
  return results.flatMap(({ call, images }) =>
    images.length > 0 ? [text(`From the result of ${call.name} (${call.id}):`), ...images] : [],
  );
}

function toCall(call: ToolCall, validId: RegExp, takenIds: Set<string>, offered: ReadonlySet<string>): Call {
  const parsed = parseJson(call.arguments);
  const input = objectIn(parsed);
  // The model's own text keeps a local server's cache warm; it is rewritten only where it may hide half a character.
  const isSound = isObject(parsed) && !/\\ud[89a-f]/i.test(call.arguments);
  return {
    id: claimId(takenIds, validId.test(call.id) ? call.id : ''),
    name: offered.has(call.name) ? call.name : portableName(call.name),
    arguments: isSound ? call.arguments : wellFormedJson(input),
    input,
  };
}

function portableName(name: string): string {
  const plain = name.replace(/[^\w-]/g, '_');
  return (/^[a-z_]/i.test(plain) ? plain : `_${plain}`).slice(0, 64);
}

function toResult(call: Call, answer: ToolMessage | undefined): Result {
  if (!answer) return { call, text: NO_RESULT, images: [], isError: true };
  const content = answer.content.filter(hasSubstance);
  const images = imagesIn(content);
  const fallback = images.length > 0 ? '(image)' : '(no output)';
  return { call, text: textOf(content) || fallback, images, isError: answer.isError };
}

/** A result whose call is gone still tells the model something, but no API takes it as a result. */
function asNote({ name, content }: ToolMessage): Content[] {
  return [text(`The result of an earlier call to ${name}:`), ...content.filter(hasSubstance)];
}
