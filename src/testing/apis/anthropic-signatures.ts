// A thinking block's signature covers its own words, the conversation before it, and the thinking block before it.
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import { check, digest, list, string } from './api.ts';

export const blocksOf = (content: Json | undefined): JsonObject[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : list(content);

/** Key order and cache marks make no difference to the model, so they make none to a signature. */
function canonical(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(canonical);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).filter((key) => key !== 'cache_control');
  return keys.sort().map((key) => [key, canonical(value[key])]);
}

/** Checks every signature in a request, and returns what the next one will cover. */
export function verifyThinking(body: JsonObject): { prefix: string; previous: string } {
  let prefix = digest(canonical([blocksOf(body.system), list(body.tools)]));
  let previous = '';
  for (const [m, message] of list(body.messages).entries()) {
    for (const [b, block] of blocksOf(message.content).entries()) {
      if (block.type !== 'thinking') {
        prefix = digest(prefix, message.role, canonical(block));
        continue;
      }
      const where = `messages.${m}.content.${b}`;
      const [seal, signedPrefix, signedPrevious] = string(block.signature).split('.');
      const isIntact = b === 0 && seal === digest(block.thinking, signedPrefix, signedPrevious);
      check(isIntact, `${where}: invalid signature: a thinking block must come back unchanged and in its place.`);
      // The oldest blocks may be left out, so the first one here may have had another before it.
      const isInPlace = signedPrefix === prefix && (!previous || signedPrevious === previous);
      check(isInPlace, `${where}: this thinking block is bound to a different conversation.`);
      previous = string(seal);
    }
  }
  return { prefix, previous };
}

export function signThinking(thinking: string, body: JsonObject): string {
  const { prefix, previous } = verifyThinking(body);
  return [digest(thinking, prefix, previous), prefix, previous].join('.');
}
