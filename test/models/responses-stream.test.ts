import { expect, test } from 'vitest';
import { GPT, outcomeOf, sse } from './support.ts';

const call = (id: string) => ({ type: 'function_call', call_id: id, name: 'read', arguments: '{}' });
const done = (item: object, output_index?: number) => ({ type: 'response.output_item.done', item, output_index });
const completed = (...output: object[]) => ({ type: 'response.completed', response: { output } });

test.each<[string, object[]]>([
  ['have no index, as from llama-server', [done(call('a')), done(call('b')), completed(call('a'), call('b'))]],
  ['finish out of order', [done(call('b'), 1), done(call('a'), 0), completed()]],
  ['come only in the last event', [completed(call('a'), call('b'))]],
])('items that %s are each taken once', async (_, events) => {
  expect(await outcomeOf(GPT, { raw: sse(...events) })).toMatchObject({
    message: { calls: [{ id: 'a' }, { id: 'b' }] },
  });
});

test('a call that opens and never finishes does not pass for a finished reply', async () => {
  const raw = sse({ type: 'response.output_item.added', item: call('a') }, completed());
  expect(await outcomeOf(GPT, { raw })).toMatchObject({ kind: 'broken_reply' });
});
