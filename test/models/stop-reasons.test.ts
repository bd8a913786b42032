import { expect, test } from 'vitest';
import { CLAUDE, COMPATIBLE, chatChunk, GEMINI, GPT, OLLAMA, outcomeOf, READ_CALL, sse } from './support.ts';

const ENDINGS: Record<string, (reason: string) => string> = {
  [CLAUDE]: (stop_reason) => sse({ type: 'message_delta', delta: { stop_reason } }, { type: 'message_stop' }),
  [GPT]: (reason) =>
    ['completed', 'failed', 'cancelled'].includes(reason)
      ? sse({ type: reason === 'completed' ? 'response.completed' : 'response.failed', response: { status: reason } })
      : sse({ type: 'response.incomplete', response: { status: 'incomplete', incomplete_details: { reason } } }),
  [GEMINI]: (finishReason) => sse({ candidates: [{ finishReason, continuationToken: 'dG9rZW4=' }] }),
  [COMPATIBLE]: (reason) => sse(chatChunk({}, reason)),
  [OLLAMA]: (done_reason) => JSON.stringify({ done: true, done_reason }),
};

const TABLE = [
  [CLAUDE, 'finished', 'end_turn stop_sequence tool_use'],
  [CLAUDE, 'cut_off', 'max_tokens'],
  [CLAUDE, 'paused', 'pause_turn'],
  [CLAUDE, 'refused', 'refusal'],
  [CLAUDE, 'overflow', 'model_context_window_exceeded'],
  [CLAUDE, 'broken_reply', 'schema_enforcement_failed'],
  [CLAUDE, 'rejected', 'something_new constructor'],
  [GPT, 'finished', 'completed'],
  [GPT, 'cut_off', 'max_output_tokens max_messages reasoning_deadline_exceeded'],
  [GPT, 'refused', 'content_filter'],
  [GPT, 'rejected', 'failed cancelled steered'],
  [GEMINI, 'finished', 'STOP'],
  [GEMINI, 'cut_off', 'MAX_TOKENS'],
  [GEMINI, 'paused', 'CONTINUATION'],
  [GEMINI, 'broken_reply', 'MALFORMED_FUNCTION_CALL MALFORMED_RESPONSE UNEXPECTED_TOOL_CALL'],
  [GEMINI, 'refused', 'SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII LANGUAGE ESCALATION MODEL_ARMOR'],
  [GEMINI, 'refused', 'PUP_LIMITED_DISABLED'],
  [GEMINI, 'rejected', 'MISSING_THOUGHT_SIGNATURE TOO_MANY_TOOL_CALLS OTHER IMAGE_SAFETY NO_IMAGE'],
  [COMPATIBLE, 'finished', 'stop tool_calls function_call eos'],
  [COMPATIBLE, 'cut_off', 'length'],
  [COMPATIBLE, 'refused', 'content_filter'],
  [COMPATIBLE, 'broken_reply', 'error abort'],
  [COMPATIBLE, 'transient', 'insufficient_system_resource'],
  [COMPATIBLE, 'rejected', 'something_new'],
  [OLLAMA, 'finished', 'stop'],
  [OLLAMA, 'cut_off', 'length'],
  [OLLAMA, 'rejected', 'unload'],
] as const;

const CASES = TABLE.flatMap(([id, verdict, reasons]) => reasons.split(' ').map((reason) => [id, reason, verdict]));

test.each(CASES)('%s: %s means %s', async (id = '', reason = '', verdict) => {
  const outcome = await outcomeOf(id, { raw: ENDINGS[id]?.(reason) });
  if (outcome.type === 'reply') expect(outcome.stop).toBe(verdict);
  else expect(outcome).toMatchObject({ kind: verdict, message: expect.stringContaining(reason) });
});

test.each([CLAUDE, GPT, GEMINI, COMPATIBLE])('a refusal from %s keeps its words and none of its calls', async (id) => {
  expect(await outcomeOf(id, { text: 'No.', calls: [READ_CALL], stop: 'refused' })).toMatchObject({
    stop: 'refused',
    message: { text: 'No.', calls: [] },
  });
});

test('a refusal without words gives the reason', async () => {
  const delta = { stop_reason: 'refusal', stop_details: { explanation: 'Out of bounds.' } };
  expect(
    await outcomeOf(CLAUDE, { raw: sse({ type: 'message_delta', delta }, { type: 'message_stop' }) }),
  ).toMatchObject({
    message: { text: expect.stringContaining('Out of bounds.') },
  });
  expect(await outcomeOf(GEMINI, { raw: sse({ promptFeedback: { blockReason: 'JAILBREAK' } }) })).toMatchObject({
    stop: 'refused',
    message: { text: expect.stringContaining('JAILBREAK') },
  });
});

test.each([GEMINI, OLLAMA])('a call that %s could not parse is worth another try', async (id) => {
  expect(await outcomeOf(id, { calls: [{ name: 'read', arguments: '{' }] })).toMatchObject({ kind: 'broken_reply' });
});
