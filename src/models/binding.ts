import type { Hash } from 'node:crypto';
import { isSameJson } from '../core/json.ts';
import type { Message } from '../core/messages.ts';
import type { ModelRequest } from '../core/model.ts';
import { type Turn, toTurns } from './history.ts';
import type { Native } from './native.ts';

/** What has been hashed: the prompt and the tools, then each turn. Each part has the fingerprint of all up to it. */
interface Chain {
  hash: Hash;
  links: { part: unknown; fingerprint: string }[];
}

/** By a conversation's first message, so that a step hashes only what is new. */
const chains = new WeakMap<Message, Chain>();

/**
 * Claude signs its thinking together with all that precedes it, and refuses a request in which any of that has changed.
 * So each reply is stored with a fingerprint of its request, and its native form goes back only while that still holds.
 * After a compaction or a change of tools the old thinking is left out, and the conversation goes on.
 */
export function toBoundTurns(request: ModelRequest, isOwn: (native: Native) => boolean) {
  const [first] = request.messages;
  let chain = (first && chains.get(first)) ?? chainOf([]);
  let matched = 0;

  function fingerprint(turns: readonly Turn[]): string {
    for (; matched <= turns.length; matched++) {
      const part = matched === 0 ? [request.system, request.tools] : turns[matched - 1];
      if (isSameJson(chain.links[matched]?.part, part)) continue;
      if (matched < chain.links.length) chain = chainOf(chain.links.slice(0, matched));
      extend(chain, part);
    }
    return chain.links[turns.length]?.fingerprint ?? '';
  }

  const turns = toTurns(request, (native, earlier) => isOwn(native) && native.boundTo === fingerprint(earlier));
  const boundTo = fingerprint(turns);
  if (first) chains.set(first, chain);
  return { turns, boundTo };
}

function chainOf(links: Chain['links']): Chain {
  // Fetched here, so that a run on any other model starts without it.
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  for (const { part } of links) hash.update(JSON.stringify(part));
  return { hash, links };
}

function extend({ hash, links }: Chain, part: unknown): void {
  hash.update(JSON.stringify(part));
  links.push({ part, fingerprint: hash.copy().digest('base64url').slice(0, 22) });
}
