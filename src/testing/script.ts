import { messageOf } from '../core/errors.ts';
import type { ToolCall } from '../core/messages.ts';
import { NO_USAGE, type Usage } from '../core/usage.ts';

export interface ScriptedCall {
  name: string;
  /** A string is passed on as it is, so it can be broken JSON. */
  arguments: object | string;
  id?: string;
}

export interface ScriptedReply {
  text?: string;
  reasoning?: string;
  calls?: ScriptedCall[];
  stop?: 'cut_off' | 'refused' | 'paused';
  /** Default: a token for every four characters. */
  usage?: Partial<Usage>;
  delayMs?: number;
}

type Responder<Request, Reply> = (request: Request, turn: number) => Reply | Promise<Reply>;

/** Replies in order, or a function that gives each. `turn` counts from 0, and a fault takes a turn too. */
export type Script<Request, Reply> = readonly (Reply | Responder<Request, Reply>)[] | Responder<Request, Reply>;

/** Gives the script's next reply each time. If there is none, or the script throws, `onFault` words the answer. */
export function play<Request, Reply extends object>(
  script: Script<Request, Reply>,
  onFault: (message: string) => Reply,
) {
  let turns = 0;
  return async (request: Request): Promise<Reply> => {
    const turn = turns++;
    const entry = typeof script === 'function' ? script : script[turn];
    try {
      const reply = typeof entry === 'function' ? await entry(request, turn) : entry;
      return reply ?? onFault(`The script has no reply for request ${turn + 1}.`);
    } catch (error) {
      return onFault(`The script failed on request ${turn + 1}: ${messageOf(error)}`);
    }
  };
}

/** A scripted reply with its defaults filled in. */
export interface Answer {
  text: string;
  reasoning: string;
  calls: ToolCall[];
  stop: ScriptedReply['stop'];
  usage: Usage;
}

export const tokensIn = (text: string) => Math.ceil(text.length / 4);

export function toAnswer(reply: ScriptedReply, prompt: string, makeId: (index: number) => string): Answer {
  const { text = '', reasoning = '', stop } = reply;
  const calls = (reply.calls ?? []).map((call, index) => ({
    id: call.id ?? makeId(index),
    name: call.name,
    arguments: typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments),
  }));
  const output = tokensIn(text + reasoning + calls.map((call) => call.name + call.arguments).join(''));
  return { text, reasoning, calls, stop, usage: { ...NO_USAGE, input: tokensIn(prompt), output, ...reply.usage } };
}
