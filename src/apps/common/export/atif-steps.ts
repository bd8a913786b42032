// The steps of an ATIF trajectory. A result belongs in the step that made the call.
import { publicCheck } from '../../../agent/events/public-result.ts';
import type { EventOf, Spend } from '../../../core/events.ts';
import { isObject, parseJson } from '../../../core/json.ts';
import { type Content, type Image, type ToolCall, text } from '../../../core/messages.ts';
import type { Entry, RunTree } from './run-tree.ts';

interface Result {
  source_call_id?: string;
  content?: string;
  subagent_trajectory_ref?: { trajectory_id: string }[];
  extra: { approvals?: object[]; inner_calls?: object[]; [key: string]: unknown };
}

interface Step {
  source: 'system' | 'user' | 'agent';
  message: string;
  tool_calls?: { tool_call_id: string }[];
  observation?: { results: Result[] };
  [key: string]: unknown;
}

export function stepsOf({ entries, children }: RunTree): Step[] {
  const steps: Step[] = [];
  /** By the id of a call or the key of an operation. A result joins its step once there is something to tell. */
  const calls = new Map<string, { step?: Step; result: Result; outer?: string }>();
  /** The step of each operation that has not finished. */
  const underWay = new Map<string, number>();

  function add({ event, copiedFrom }: Entry, step: Step): Step {
    const timestamp = Number.isNaN(Date.parse(event.at)) ? undefined : new Date(event.at).toISOString();
    const whole = { step_id: steps.length + 1, timestamp, ...step, is_copied_context: copiedFrom ? true : undefined };
    steps.push(whole);
    return whole;
  }
  const addNews = (entry: Entry, message: string, extra: object = {}, results?: Result[]) =>
    add(entry, {
      source: 'system',
      message,
      observation: results && { results },
      extra: { event: entry.event.type, ...extra },
    });
  function expect(step: Step, id: string): void {
    calls.set(id, { step, result: { source_call_id: id, extra: {} } });
  }
  function resultFor(entry: Entry, id: string): Result {
    // With the reply lost to damage, the result stands alone.
    const call = calls.get(id) ?? { step: addNews(entry, 'The record of this call is lost.'), result: { extra: {} } };
    calls.set(id, call);
    const { step, result } = call;
    if (step && !step.observation?.results.includes(result)) {
      // In the order of the calls, whichever worker starts first.
      const placeOf = (it: Result) =>
        step.tool_calls?.findIndex((call) => call.tool_call_id === it.source_call_id) ?? 0;
      step.observation = {
        results: [...(step.observation?.results ?? []), result].sort((a, b) => placeOf(a) - placeOf(b)),
      };
    }
    return result;
  }
  function refer(result: Result, id: string): Result {
    const isNew = !result.subagent_trajectory_ref?.some(({ trajectory_id }) => trajectory_id === id);
    if (isNew && children.some(({ header }) => header.id === id))
      result.subagent_trajectory_ref = [...(result.subagent_trajectory_ref ?? []), { trajectory_id: id }];
    return result;
  }

  for (const entry of entries) {
    const { event } = entry;
    switch (event.type) {
      case 'run_started':
        add(entry, { source: 'system', message: event.system });
        add(entry, { source: 'user', message: said(event.task, event.images) });
        break;
      case 'user_message':
        add(entry, { source: 'user', message: said(event.text, event.images) });
        break;
      case 'notice':
        addNews(entry, event.text, { about: event.about });
        break;
      case 'reply': {
        const step = add(entry, replyStep(event, entry.model));
        for (const { id } of event.message.calls) expect(step, id);
        break;
      }
      case 'inner_call': {
        // The model made only the outer call, and saw only its result.
        const inner = { ...toolCall(event.call), extra: {} };
        const { extra } = resultFor(entry, event.outer);
        extra.inner_calls = [...(extra.inner_calls ?? []), inner];
        calls.set(event.call.id, { result: inner, outer: event.outer });
        break;
      }
      case 'approval': {
        const approval = { ...event.question, answer: event.answer, actor: event.actor };
        const extra = event.callId && calls.has(event.callId) ? resultFor(entry, event.callId).extra : undefined;
        if (extra) extra.approvals = [...(extra.approvals ?? []), approval];
        else addNews(entry, '', { approval });
        break;
      }
      case 'call_finished': {
        const result = resultFor(entry, event.callId);
        result.content = wordsOf(event.content);
        Object.assign(result.extra, { status: event.status, duration_ms: event.ms });
        break;
      }
      case 'check_finished':
        addNews(entry, '', { check: publicCheck(event.result) });
        break;
      case 'compaction': {
        const { method, tokensBefore: tokens_before, tokensAfter: tokens_after } = event;
        addNews(entry, event.cut?.note ?? '', { method, tokens_before, tokens_after });
        break;
      }
      case 'review':
        addNews(entry, '', { status: event.review.status }, [
          refer({ content: event.review.text, extra: {} }, event.review.runId),
        ]);
        break;
      case 'flow_started': {
        const { key, op, title, parent } = event;
        // One that a resume takes up again is still the same call.
        if (underWay.get(key) === event.step) break;
        underWay.set(key, event.step);
        const call = {
          tool_call_id: key,
          function_name: op,
          arguments: { title },
          extra: parent ? { parent } : undefined,
        };
        expect(add(entry, { source: 'agent', message: '', llm_call_count: 0, tool_calls: [call] }), key);
        break;
      }
      case 'flow_finished': {
        underWay.delete(event.key);
        const result = resultFor(entry, event.key);
        result.content =
          event.error ?? (typeof event.result === 'string' ? event.result : JSON.stringify(event.result));
        result.extra.status = event.error === undefined ? 'ok' : 'error';
        break;
      }
      case 'workflow_finished':
        add(entry, { source: 'agent', message: event.answer, llm_call_count: 0, extra: { error: event.error } });
        break;
      case 'worker_started': {
        const id = event.callId ?? event.key;
        const isOwn = children.some(({ header }) => header.id === event.runId);
        if (id !== undefined && isOwn) refer(resultFor(entry, calls.get(id)?.outer ?? id), event.runId);
        break;
      }
    }
  }
  // The format wants at least one.
  return steps.length ? steps : [{ step_id: 1, source: 'system', message: 'No step of this run can be read.' }];
}

const replyStep = (reply: EventOf<'reply'>, model: string): Step => ({
  source: 'agent',
  model_name: model,
  message: reply.message.text,
  reasoning_content: reply.message.reasoning || undefined,
  tool_calls: reply.message.calls.length ? reply.message.calls.map(toolCall) : undefined,
  observation: undefined,
  metrics: metricsOf(reply),
  llm_call_count: 1,
  extra: { step: reply.step, stop: reply.stop, duration_ms: reply.ms },
});

function toolCall({ id, name, arguments: written }: ToolCall) {
  const parsed = parseJson(written);
  const args = isObject(parsed) ? { arguments: parsed } : { arguments: {}, extra: { raw_arguments: written } };
  return { tool_call_id: id, function_name: name, ...args };
}

const metricsOf = ({ usage, costUsd, estimated }: Spend) => ({
  prompt_tokens: usage.input,
  completion_tokens: usage.output,
  cached_tokens: usage.cacheRead,
  cost_usd: costUsd ?? undefined,
  extra: { cache_write_tokens: usage.cacheWrite, reasoning_tokens: usage.reasoning, estimated },
});

const said = (words: string, images: Image[] = []) => wordsOf([text(words), ...images]);

/** ATIF takes an image only as the path of another file. */
const wordsOf = (content: Content[]) =>
  content.map((part) => (part.type === 'text' ? part.text : `[An image, ${part.mediaType}]`)).join('\n\n');
