// What a conversation holds and what it has cost, folded from its journal.
import { hasImage, tokensIn } from '../../context/entries.ts';
import type { RunEvent, Spend } from '../../core/events.ts';
import type { Store } from '../../core/store.ts';
import { nameUnder, type Used, usedSince } from '../../core/tree.ts';
import { addUsage, NO_USAGE } from '../../core/usage.ts';
import { publicUsage } from '../events/public-result.ts';
import type { StoredRun } from '../runs/stored-run.ts';
import type { ContextUse, Spending, Spent, Turn } from './chat.ts';

/** `position` is the number of events that came before the turn was opened. */
export async function turnsOf(store: Store, id: string): Promise<(Turn & { position: number })[]> {
  let turns: (Turn & { position: number })[] = [];
  let [index, step, position, opening] = [0, 0, 0, 0];
  for await (const event of store.read(id)) {
    position++;
    if (event.type === 'run_resumed') opening = position - 1;
    if (event.type === 'reply' || event.type === 'flow_started') step = Math.max(step, event.step);
    // The files of earlier turns are in another workspace.
    if (event.type === 'run_forked') turns = [];
    if (event.type === 'run_started' || (event.type === 'user_message' && !event.isSteering)) {
      const text = event.type === 'run_started' ? event.task : event.text;
      turns.push({ index: index++, step, text, images: event.images, position: opening });
    }
  }
  return turns;
}

export function contextOf({ history: { conversation }, trail }: StoredRun, limit: number | undefined): ContextUse {
  const { system, tools } = conversation.request();
  const instructions = tokensIn(trail.start?.prompt.instructions.map(({ text }) => text).join('') ?? '');
  const sizes = new Map([
    ['System prompt', tokensIn(system) - instructions],
    ['Instruction files', instructions],
    ['Tool definitions', tokensIn(JSON.stringify(tools))],
  ]);
  for (const entry of conversation.entries()) {
    const names = { user: 'Your messages', reply: 'Replies', notice: "Pawl's notices", note: 'Summary', result: '' };
    const result = entry.message.role === 'tool' && `Results of ${entry.message.name}`;
    const name = hasImage(entry) ? 'Messages with images' : result || names[entry.kind];
    sizes.set(name, (sizes.get(name) ?? 0) + entry.tokens);
  }
  const { scale } = conversation.meter.learnt();
  const parts = [...sizes].flatMap(([name, size]) => (size > 0 ? [{ name, tokens: Math.round(size * scale) }] : []));
  return { parts, tokens: parts.reduce((sum, { tokens }) => sum + tokens, 0), limit };
}

interface Payment {
  source: string;
  turn: { text: string };
  worker?: { name: string };
  requests: number;
  spend: Spend;
}

export async function spendingOf(events: AsyncIterable<RunEvent> | RunEvent[]): Promise<Spending> {
  let paid: Payment[] = [];
  const workers = new Map<string, Used & { name: string; model: string }>();
  const cacheMisses: Spending['cacheMisses'] = [];
  let turn = { text: '' };
  let [own, model, summariser] = ['', '', ''];

  for await (const event of events) {
    const pay = (source: string, spend: Spend | undefined, by = turn) =>
      spend && paid.push({ source, turn: by, requests: 1, spend });
    if (event.type === 'run_started' || event.type === 'run_resumed') own = model = event.model;
    if (event.type === 'run_started') turn = { text: event.task };
    if (event.type === 'user_message' && !event.isSteering) [turn, model] = [{ text: event.text }, own];
    if (event.type === 'model_changed') model = event.model;
    if (event.type === 'side_request') summariser = event.model;
    if (event.type === 'reply') pay(`Replies from ${model}`, event);
    if (event.type === 'reply' && event.cacheMiss) cacheMisses.push({ step: event.step, why: event.cacheMiss });
    if (event.type === 'request_failed') pay(`Failed requests to ${model}`, event.spend);
    if (event.type === 'side_reply') pay(`Summaries from ${summariser}`, event.spend);
    if (event.type === 'review') pay(`Reviews from ${event.review.model}`, event.review.spend);
    if (event.type === 'run_branched' && event.spend.usage.input)
      pay('Rewound turns', event.spend, { text: '(rewound)' });
    if (event.type === 'worker_started' && !workers.has(event.runId)) {
      const name = nameUnder(workers.get(event.parent)?.name, event.name);
      workers.set(event.runId, { name, model: event.model, steps: 0, spend: { usage: NO_USAGE, costUsd: 0 } });
    }
    const worker = event.type === 'worker_progress' && workers.get(event.runId);
    if (worker) {
      const { steps, spend } = usedSince(event, worker);
      paid.push({ source: `Workers on ${worker.model}`, turn, worker, requests: steps, spend });
      Object.assign(worker, { steps: event.steps, spend: event.spend });
    }
    // What was spent stays with the other run.
    if (event.type === 'run_forked') paid = [];
  }

  const groups = <Key>(keyOf: (payment: Payment) => Key) => {
    const byKey = new Map<Key, Payment[]>();
    for (const payment of paid) {
      const group = byKey.get(keyOf(payment)) ?? [];
      group.push(payment);
      byKey.set(keyOf(payment), group);
    }
    return [...byKey];
  };
  return {
    total: sum(paid),
    bySource: groups(({ source }) => source).map(([source, spends]) => ({ source, ...sum(spends) })),
    byWorker: groups(({ worker }) => worker).flatMap(([it, spends]) => (it ? { name: it.name, ...sum(spends) } : [])),
    byTurn: groups(({ turn }) => turn).map(([{ text }, spends]) => ({ text, ...sum(spends) })),
    cacheMisses,
  };
}

const sum = (paid: Payment[]): Spent => ({
  requests: paid.reduce((total, { requests }) => total + requests, 0),
  usage: publicUsage(paid.reduce((total, { spend }) => addUsage(total, spend.usage), NO_USAGE)),
  costUsd: paid.some(({ spend }) => spend.costUsd === null)
    ? null
    : paid.reduce((total, { spend }) => total + (spend.costUsd ?? 0), 0),
});
