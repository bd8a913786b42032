import { type Content, type Message, textOf } from '../../core/messages.ts';

const MIN_REPEATS = 4;
const MAX_PERIOD = 256;

/**
 * Whether `tokens` ends in one passage, repeated at least four times and over at least `minLength` tokens.
 * Small models fall into such loops and never leave them. A sampling penalty would prevent that, but it would
 * also punish the exact copying that an edit depends on.
 */
export function endsInLoop(tokens: readonly number[], minLength: number): boolean {
  for (let period = 1; period <= MAX_PERIOD; period++) {
    const start = tokens.length - Math.max(minLength, period * MIN_REPEATS);
    if (start < 0) return false;
    let index = tokens.length - 1;
    while (index - period >= start && tokens[index] === tokens[index - period]) index--;
    if (index - period < start) return true;
  }
  return false;
}

/** Output that is the same in all else often differs in a time, a duration or a process id. */
const gistOf = (content: readonly Content[]) => textOf(content).replace(/\d+/g, '0');

/** The tool of the last call, if the same call has given the same result before: the model is going in circles. */
export function repeatedTool(messages: readonly Message[]): string | undefined {
  const last = messages.at(-1);
  if (last?.role !== 'tool') return undefined;
  const calls = messages.flatMap((message) => (message.role === 'assistant' ? message.calls : []));
  const argumentsOf = (callId: string) => calls.find((call) => call.id === callId)?.arguments;
  const repeats = (earlier: Message) =>
    earlier !== last &&
    earlier.role === 'tool' &&
    earlier.name === last.name &&
    gistOf(earlier.content) === gistOf(last.content) &&
    argumentsOf(earlier.callId) === argumentsOf(last.callId);
  return messages.some(repeats) ? last.name : undefined;
}
