// One run's events as spans: a fold like any other, so the loops know nothing of telemetry. docs/telemetry.md has the tree.
import { basename } from 'node:path';
import {
  type Attributes,
  type Context,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import { followModel } from '../../core/answering-model.ts';
import { type EventOf, type LiveEvent, offeredIn, type RunEvent } from '../../core/events.ts';
import { type RunState, repliesOf, spendSince } from '../../core/run-state.ts';
import { finishReason, modelAttributes, serverAttributes, spendAttributes } from './attributes.ts';
import type { Words } from './content.ts';

/** Where in a trace a run belongs, and its name there. */
export interface Place {
  tracer: Tracer;
  parent: Context;
  agent: string;
  workerName?: string;
}

interface Begun {
  span: Span;
  at: Date;
  hasChildren?: boolean;
}

interface SpanSetup extends Place {
  runId: string;
  baseUrl: string | undefined;
  startedAt: Date;
  first: RunState;
}

const FAULTY_OUTCOMES = ['failed', 'stuck', 'over_budget', 'error'];

export function openSpans({ tracer, parent, agent, workerName, runId, baseUrl, startedAt, first }: SpanSetup) {
  const everywhere = { 'gen_ai.conversation.id': runId };
  const named = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': agent, 'pawl.worker.name': workerName };
  const ofRun = { startTime: startedAt, attributes: { ...everywhere, ...named } };
  const run = tracer.startSpan(`invoke_agent ${agent}`, ofRun, parent);
  /** By `run`, `request`, `call ID`, `check COMMAND` or `flow KEY`. */
  const open = new Map<string, Begun>([['run', { span: run, at: startedAt }]]);
  const outerCalls = new Map<string, string>();
  const workers = new Map<string, EventOf<'worker_started'>>();
  const checking = new Set<string>();
  const modelAfter = followModel();
  let tools = new Set<string>();
  let isStreaming = false;

  function inside(key: string): Context {
    const outer = open.get(key);
    if (outer) outer.hasChildren = true;
    return trace.setSpan(parent, outer?.span ?? run);
  }

  function placeOf(childId: string): Place {
    const worker = workers.get(childId);
    if (!worker) return { tracer, parent: inside('run'), agent: 'review' };
    const key = worker.callId ? `call ${worker.callId}` : `flow ${worker.key}`;
    return { tracer, parent: inside(key), agent: worker.role, workerName: worker.name };
  }

  function hear(event: RunEvent | LiveEvent, state: RunState, at: Date, words: Words = {}): void {
    function begin(key: string, name: string, facts: Attributes, within = 'run', kind = SpanKind.INTERNAL): void {
      const attributes = { ...everywhere, 'pawl.step': state.steps, ...facts, ...words.attributes };
      open.set(key, { span: tracer.startSpan(name, { kind, attributes, startTime: at }, inside(within)), at });
    }
    function end(key: string, facts: Attributes, error?: string, endedAt = at): void {
      const span = open.get(key)?.span;
      open.delete(key);
      span?.setAttributes({ ...facts, 'error.type': error, ...words.attributes });
      if (error) span?.setStatus({ code: SpanStatusCode.ERROR, message: words.why });
      span?.end(endedAt);
    }
    function beginRequest(id: string, facts: Attributes): void {
      const model = modelAttributes(id);
      const server = serverAttributes(id === state.ownModel ? baseUrl : undefined);
      const attributes = { 'gen_ai.operation.name': 'chat', ...model, ...server, ...facts };
      const kind = id.startsWith('local/') ? SpanKind.INTERNAL : SpanKind.CLIENT;
      begin('request', `chat ${model['gen_ai.request.model']}`, attributes, 'run', kind);
      isStreaming = false;
    }
    function beginCall(id: string, name: string): void {
      const facts = { 'gen_ai.tool.name': name, 'gen_ai.tool.call.id': id, 'gen_ai.tool.type': 'function' };
      const within = `call ${outerCalls.get(id)}`;
      begin(`call ${id}`, `execute_tool ${name}`, { 'gen_ai.operation.name': 'execute_tool', ...facts }, within);
      outerCalls.delete(id);
    }

    switch (event.type) {
      case 'run_started':
      case 'run_resumed':
        tools = new Set([...event.tools, ...offeredIn(event)].map(({ name }) => name));
        run.setAttributes({ ...modelAttributes(event.model), 'pawl.resumed': event.type === 'run_resumed' });
        break;
      case 'workflow_started': {
        const name = basename(event.name);
        run.updateName(`invoke_workflow ${name}`);
        run.setAttributes({ 'gen_ai.operation.name': 'invoke_workflow', 'gen_ai.workflow.name': name });
        break;
      }
      case 'request':
        beginRequest(modelAfter(event, state), { 'pawl.step': event.step });
        break;
      case 'side_request':
        beginRequest(event.model, { 'pawl.purpose': event.purpose });
        break;
      case 'delta': {
        const request = isStreaming ? undefined : open.get('request');
        request?.span.setAttribute('gen_ai.response.time_to_first_chunk', (+at - +request.at) / 1000);
        isStreaming = true;
        break;
      }
      case 'reply':
        end('request', { ...spendAttributes(event), 'gen_ai.response.finish_reasons': [finishReason(event)] });
        break;
      case 'request_failed':
        end('request', spendAttributes(event.spend), event.kind);
        break;
      case 'side_reply':
        end('request', spendAttributes(event.spend), event.failure && 'no_summary');
        break;
      case 'inner_call':
        outerCalls.set(event.call.id, event.outer);
        break;
      case 'call_started':
        beginCall(event.callId, event.revised?.name ?? event.name);
        break;
      case 'call_finished': {
        const key = `call ${event.callId}`;
        // It never ran. A name that the model made up is content.
        if (!open.has(key)) beginCall(event.callId, tools.has(event.name) ? event.name : 'unknown');
        // Results are recorded in order, so a quick call's may have waited for a slow neighbour's.
        const begun = open.get(key) as Begun;
        const endedAt = begun.hasChildren ? at : new Date(Math.min(+at, +begun.at + event.ms));
        end(key, {}, event.status === 'ok' ? undefined : event.status, endedAt);
        break;
      }
      case 'check_started':
      case 'extra_check_started': {
        // A workflow's checks take turns, so it is that of the oldest operation.
        const within = [...checking][0];
        begin(
          `check ${event.command}`,
          'check',
          { 'pawl.purpose': 'purpose' in event ? event.purpose : 'check' },
          within,
        );
        break;
      }
      case 'check_finished':
      case 'extra_check_finished': {
        const { command, status, exitCode } = event.result;
        // A trial on other files than the final ones is often meant to fail.
        const error = event.type === 'check_finished' && status !== 'passed' ? status : undefined;
        end(`check ${command}`, { 'pawl.check.status': status, 'process.exit.code': exitCode ?? undefined }, error);
        break;
      }
      case 'flow_started':
        if (event.op === 'check') checking.add(`flow ${event.key}`);
        begin(
          `flow ${event.key}`,
          `workflow ${event.op}`,
          { 'pawl.workflow.key': event.key },
          event.parent && `flow ${event.parent}`,
        );
        break;
      case 'flow_finished':
        checking.delete(`flow ${event.key}`);
        end(`flow ${event.key}`, {}, event.error === undefined ? undefined : 'error');
        break;
      case 'worker_started':
        if (event.parent === runId) workers.set(event.runId, event);
        break;
      case 'approval':
        run.addEvent('pawl.approval', { answer: event.answer, waited_ms: event.waitedMs, call_id: event.callId }, at);
        break;
      case 'compaction':
        run.addEvent('pawl.compaction', { tokens_before: event.tokensBefore, tokens_after: event.tokensAfter }, at);
        break;
      case 'model_changed':
        run.addEvent('pawl.model_changed', { role: event.role, model: modelAfter(event, state) }, at);
        break;
      case 'run_finished': {
        for (const [key, { span }] of open) if (key !== 'run') span.setAttribute('pawl.unfinished', true).end(at);
        const { outcome, reason } = event.ending;
        const facts = {
          'pawl.outcome': outcome,
          'pawl.reason': reason,
          'pawl.steps': repliesOf(state) - repliesOf(first),
        };
        const error = FAULTY_OUTCOMES.includes(outcome) ? reason : undefined;
        end('run', { ...facts, ...spendAttributes(spendSince(state, first)) }, error);
        break;
      }
    }
  }

  return { hear, placeOf };
}
