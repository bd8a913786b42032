// Translates the journal's events, which may evolve, into the public ones, which may only grow.
import { type LiveEvent, NO_WALLS, type RunEvent, type Terms } from '../../core/events.ts';
import { textOf } from '../../core/messages.ts';
import type { RunState } from '../../core/run-state.ts';
import type { RunHeader } from '../../core/store.ts';
import type { AgentEvent } from './event-schema.ts';
import { publicCheck, publicReview, publicUsage, publicWorker, toResult } from './public-result.ts';

/** `state` is the run's state after the event. Undefined for events that are not public. */
export function toPublic(event: RunEvent | LiveEvent, state: RunState, run: RunHeader): AgentEvent | undefined {
  switch (event.type) {
    case 'run_started':
      return { type: 'run_started', task: event.task, ...publicTerms(event, run) };
    case 'run_resumed':
      return { type: 'run_resumed', ...publicTerms(event, run) };
    case 'run_branched':
      return { type: 'run_forked', from: event.from, step: state.steps };
    case 'run_forked':
      return { type: 'run_forked', from: event.from, step: event.step };
    case 'user_message':
      return { type: 'user_message', text: event.text };
    case 'progress': {
      const { message, doneBytes, totalBytes } = event.progress;
      return { type: 'progress', message, done_bytes: doneBytes, total_bytes: totalBytes };
    }
    case 'request':
      return { type: 'request', step: event.step, request: event.number };
    case 'delta':
      return { type: `${event.delta.type}_delta`, text: event.delta.text };
    case 'request_failed': {
      const { step, message, retryInMs } = event;
      return retryInMs === undefined ? undefined : { type: 'retry', step, message, delay_ms: retryInMs };
    }
    case 'reply': {
      const { step, stop, usage, costUsd } = event;
      const { text, reasoning } = event.message;
      const calls = event.message.calls.map(({ id, name, arguments: args }) => ({
        call_id: id,
        name,
        arguments: args,
      }));
      const spend = { usage: publicUsage(usage), cost_usd: costUsd };
      const use = { context: event.context && { ...event.context }, cache_miss: event.cacheMiss };
      return { type: 'reply', step, text, reasoning, calls, stop, ...spend, ...use };
    }
    case 'compaction': {
      const { cause, method, tokensBefore, tokensAfter } = event;
      return { type: 'compaction', cause, method, tokens_before: tokensBefore, tokens_after: tokensAfter };
    }
    case 'model_changed':
      return { type: 'model_changed', role: event.role, model: event.model, why: event.why };
    case 'approval': {
      const { action, detail, why, rules = [] } = event.question;
      return { type: 'approval', action, detail, why, rules: [...rules], answer: event.answer };
    }
    case 'inner_call': {
      const { id, name, arguments: args } = event.call;
      return { type: 'inner_call', outer_call_id: event.outer, call_id: id, name, arguments: args };
    }
    case 'call_started':
      return { type: 'tool_started', call_id: event.callId, name: event.name };
    case 'output':
      return event.isSample ? undefined : { type: 'tool_output', call_id: event.callId, text: event.text };
    case 'call_finished': {
      const { callId, name, status, content, ms } = event;
      const plan = event.says?.type === 'plan' ? { plan: structuredClone(event.says.items) } : {};
      return {
        type: 'tool_finished',
        call_id: callId,
        name,
        status,
        output: textOf(content),
        duration_ms: ms,
        ...plan,
      };
    }
    case 'notice':
      return { type: 'notice', text: event.text };
    case 'warning':
      return { type: 'warning', message: event.message };
    case 'check_started':
      return { type: 'check_started', command: event.command };
    case 'check_finished':
      return { type: 'check_finished', ...publicCheck(event.result) };
    case 'extra_check_started':
      return { type: event.type, purpose: event.purpose, command: event.command };
    case 'extra_check_finished':
      return { type: event.type, purpose: event.purpose, ...publicCheck(event.result) };
    case 'review':
      return { type: 'review', ...publicReview(event.review) };
    case 'flow_started':
      return { type: event.type, key: event.key, op: event.op, step: event.step, title: event.title };
    case 'flow_finished':
      return { type: event.type, key: event.key, error: event.error };
    case 'worker_started':
    case 'worker_progress':
    case 'worker_finished': {
      const known = state.workers[event.runId];
      if (!known) return undefined;
      const worker = publicWorker(known);
      if (event.type === 'worker_progress') return { type: event.type, ...worker };
      if (event.type === 'worker_started') return { type: event.type, ...worker, task: event.task };
      return { type: event.type, ...worker, message: event.ending.message, answer: event.answer };
    }
    case 'run_finished':
      return toResult(event, state, run);
    case 'workflow_started':
    case 'workflow_finished':
    case 'flow_waiting':
    case 'worker_activity':
    case 'check_output':
    case 'writing':
    case 'evidence':
    case 'side_request':
    case 'side_reply':
    case 'images_withdrawn':
    case 'write_started':
    case 'checkpoint':
    case 'undo_started':
    case 'merge_started':
      return undefined;
  }
}

/** Copies: what a listener does to an event must not change the run. */
function publicTerms({ model, checks, limits, approve, walls = NO_WALLS }: Terms, run: RunHeader) {
  const { maxSteps, maxCostUsd, maxTokens, maxTimeMs, maxFixes } = limits;
  return {
    run_id: run.id,
    model,
    workspace: run.workspace,
    checks: checks.map((check) => ({ ...check })),
    limits: {
      max_steps: maxSteps,
      max_cost_usd: maxCostUsd,
      token_budget: maxTokens,
      max_time_ms: maxTimeMs,
      max_fixes: maxFixes,
    },
    approve,
    sandbox: { ...walls, network: typeof walls.network === 'string' ? walls.network : [...walls.network] },
  };
}
