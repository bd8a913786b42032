// Finds where a string turns up in a run, in the order in which things happened.

import { escapeRegExp } from '../../../core/format.ts';
import { type Json, parseJson } from '../../../core/json.ts';
import { textOf } from '../../../core/messages.ts';
import type { Found, Item, RunRecord } from '../data.ts';

const MOST_HITS = 200;
const AROUND = 90;

export interface Passage {
  source: string;
  text: string;
  /** It entered the context. */
  isSent: boolean;
  isModels: boolean;
  /** The text is the arguments of a call of this tool. */
  tool?: string;
}

export function* passagesOf(items: readonly Item[]): Generator<Passage> {
  const told = (source: string, text: string, isSent = false) => ({ source, text, isSent, isModels: false });
  for (const item of items) {
    if (item.type === 'call')
      yield {
        source: `Call: ${item.title}`,
        tool: item.name,
        text: item.arguments,
        isSent: !item.isInner,
        isModels: true,
      };
    if (item.type !== 'words' || (item.kind !== 'reasoning' && item.kind !== 'reply')) continue;
    yield { source: item.title, text: textOf(item.content), isSent: true, isModels: true };
  }
  // The model wrote all of the above before any call had a result.
  for (const item of items) {
    if (item.type === 'words' && item.kind !== 'reasoning' && item.kind !== 'reply')
      yield told(item.title, textOf(item.content), item.isSent);
    if (item.type === 'check') yield told(`${item.title}: ${item.command}`, item.output);
    if (item.type === 'child') yield told(`${item.role} ${item.name}`, `${item.task}\n${item.result}`);
    if (item.type !== 'call') continue;
    yield* passagesOf(item.items);
    yield told(`Result of ${item.title}`, textOf(item.content), !item.isInner);
  }
}

/** A pattern that matches these very characters, in either case. */
export const literally = (wanted: string) => new RegExp(escapeRegExp(wanted), 'iu');

/** Arguments are JSON, in which a quote or a line break is spelled otherwise. */
const unescaped = (json: string) => (json.includes('\\') ? stringsIn(parseJson(json)).join('\n') : '');

function stringsIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return [value];
  return value && typeof value === 'object' ? Object.values(value).flatMap(stringsIn) : [];
}

export function search({ facts, steps }: RunRecord, wanted: string): Found {
  const found: Found = { hits: [], total: 0 };
  if (!wanted) return found;
  const pattern = literally(wanted);
  let hasSent = false;
  for (const { step, items } of steps) {
    for (const { source, text, isSent, tool } of passagesOf(items)) {
      const match = (tool ? pattern.exec(unescaped(text)) : null) ?? pattern.exec(text);
      if (!match) continue;
      // However many come before it, the first that the model saw is the one that is looked for.
      const isWanted = found.total++ < MOST_HITS || (isSent && !hasSent);
      hasSent ||= isSent;
      if (!isWanted) continue;
      const { input, index, 0: same } = match;
      const end = index + same.length;
      const before = (index > AROUND ? '…' : '') + input.slice(Math.max(0, index - AROUND), index);
      const after = input.slice(end, end + AROUND) + (input.length > end + AROUND ? '…' : '');
      found.hits.push({ runId: facts.id, step, source, isSent, excerpt: [before, same, after] });
    }
  }
  return found;
}
