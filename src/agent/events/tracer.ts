// The part of telemetry that every run has. The rest is a bundle of its own, which loads only if a variable asks for it.
import { messageOf } from '../../core/errors.ts';
import type { LiveEvent, RunEvent } from '../../core/events.ts';
import type { Variables } from '../../core/folders.ts';
import type { RunState } from '../../core/run-state.ts';
import type { RunHeader } from '../../core/store.ts';
import { openRedaction, type Redaction } from '../parts/redaction.ts';
import type { Setup } from '../setup.ts';

type Listener = (event: RunEvent | LiveEvent, state: RunState) => void;

let bundle: Promise<typeof import('../../extensions/telemetry/traces.ts')> | undefined;
/** Each is said once in a process. One that comes between the turns of a conversation waits for the next. */
const warnings = new Map<string, 'said' | 'waiting'>();

function wantsTraces(env: Variables): boolean {
  const read = (name: string) => env[`OTEL_${name}`]?.trim().toLowerCase();
  if (read('SDK_DISABLED') === 'true' || read('TRACES_EXPORTER') === 'none') return false;
  return Boolean(read('EXPORTER_OTLP_TRACES_ENDPOINT') || read('EXPORTER_OTLP_ENDPOINT') || read('TRACES_EXPORTER'));
}

/** `listen`, and spans too if the run's variables ask for them. Trouble with those is a warning, and never the run's. */
export function withTraces(setup: Setup, header: RunHeader, listen: Listener): Listener {
  if (!wantsTraces(setup.env)) return listen;
  const startedAt = new Date();
  let redaction: Redaction | undefined;
  let trace: ReturnType<typeof import('../../extensions/telemetry/traces.ts').traceRun> | undefined;
  /** Undefined outside the run, whose first and last events must stay the first and the last. */
  let current: RunState | undefined;
  let isBroken = false;

  function redact(text: string): string {
    redaction ??= openRedaction(setup);
    return redaction.text(text);
  }
  function warn(message: string): void {
    if (warnings.get(message) === 'said') return;
    warnings.set(message, current || !setup.attendance ? 'said' : 'waiting');
    if (current && (setup.attendance || setup.onEvent)) listen({ type: 'warning', message }, current);
    else if (!setup.attendance) process.emitWarning(message);
  }
  function giveUp(error: unknown): void {
    isBroken = true;
    // The run at the top speaks for its workers.
    if (!header.parent) warn(`No traces are sent. ${messageOf(error)}`);
  }

  return (event, state) => {
    listen(event, state);
    const isFirst = event.type === 'run_started' || event.type === 'run_resumed';
    if (!(isFirst || current || event.type === 'run_finished')) return;
    current = event.type === 'run_finished' ? undefined : state;
    if (isFirst && setup.attendance) for (const message of warnings.keys()) warn(message);
    if (isBroken || event.type === 'output' || event.type === 'check_output') return;
    const at = new Date();
    bundle ??= import('../../extensions/telemetry/traces.ts');
    // One promise for all runs keeps their events in order, so a worker finds the span that started it.
    bundle
      .then(({ traceRun }) => {
        if (isBroken) return;
        trace ??= traceRun({ header, env: setup.env, baseUrl: setup.settings.baseUrl, startedAt, redact, warn }, state);
        trace(event, state, at);
      })
      .catch(giveUp);
  };
}
