// Joins a run's spans to a trace and to a collector. The provider is Pawl's own, so a program's global one is left alone.
import { type Context, context, defaultTextMapGetter, type Tracer, trace } from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { BatchSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import type { LiveEvent, RunEvent } from '../../core/events.ts';
import type { Variables } from '../../core/folders.ts';
import type { RunState } from '../../core/run-state.ts';
import type { RunHeader } from '../../core/store.ts';
import { VERSION } from '../../core/version.ts';
import { followContent } from './content.ts';
import { exporterTo } from './send.ts';
import { openSpans, type Place } from './spans.ts';
import { batchDelayIn, collectorIn, providerOptionsIn, wantsContent } from './variables.ts';

const CONVENTIONS = 'https://opentelemetry.io/schemas/1.41.0';
/** Collectors refuse a request of more than a few megabytes. */
const BATCH_WITH_CONTENT = 16;

interface Traced {
  header: RunHeader;
  env: Variables;
  /** That of the run's own model. */
  baseUrl: string | undefined;
  startedAt: Date;
  redact(text: string): string;
  warn(message: string): void;
}

/** The runs that are going in this process, for their workers and reviewers to join. */
const going = new Map<string, { placeOf(runId: string): Place }>();

export function traceRun({ header, env, baseUrl, startedAt, redact, warn }: Traced, first: RunState) {
  const inParent = going.get(header.parent ?? '')?.placeOf(header.id);
  const top = inParent ? undefined : openTop(env, () => going.has(header.id), warn);
  const place = inParent ?? { tracer: top?.tracer as Tracer, parent: outerContext(env), agent: 'pawl' };
  const contentOf = wantsContent(env) ? followContent(redact) : undefined;
  const spans = openSpans({ ...place, runId: header.id, baseUrl, startedAt, first });
  going.set(header.id, spans);

  return (event: RunEvent | LiveEvent, state: RunState, at: Date): void => {
    spans.hear(event, state, at, contentOf?.(event, state));
    if (event.type !== 'run_finished') return;
    going.delete(header.id);
    void top?.batches.shutdown();
  };
}

function openTop(env: Variables, isGoing: () => boolean, warn: Traced['warn']) {
  const batches = new BatchSpanProcessor({
    exporter: exporterTo(collectorIn(env), isGoing, warn),
    scheduledDelayMillis: batchDelayIn(env),
    maxExportBatchSize: wantsContent(env) ? BATCH_WITH_CONTENT : undefined,
  });
  const provider = new TracerProvider({ ...providerOptionsIn(env), spanProcessors: [batches] });
  return { batches, tracer: provider.getTracer('pawl', VERSION, { schemaUrl: CONVENTIONS }) };
}

/** The span that a program has active, or else the one that started this process. */
function outerContext({ TRACEPARENT: traceparent, TRACESTATE: tracestate }: Variables): Context {
  const active = context.active();
  if (trace.getSpanContext(active)) return active;
  return new W3CTraceContextPropagator().extract(active, { traceparent, tracestate }, defaultTextMapGetter);
}
