// The tool pipeline: validate, guard, act, shape, record. Every call gets exactly one observation.
import type { Clearance } from '../core/guard.ts';
import { type ToolCall, text, textOf } from '../core/messages.ts';
import { type Ending, Halt } from '../core/outcome.ts';
import { isInner } from '../core/program.ts';
import { type Effect, mayChange } from '../core/tool.ts';
import { execute, observed, type Timed } from './execute.ts';
import { gather, revised } from './extension.ts';
import { finishCall, skipCalls } from './finish-call.ts';
import { explainWithheld, type LoopParts } from './parts.ts';
import type { Run } from './run.ts';
import type { Batch } from './run-program.ts';
import { ENDED_FIRST, validateCall } from './validate-call.ts';

const MAX_PARALLEL_READS = 8;

export const DENIED = 'The user did not allow this. Find another way, or say what you need.';
const AFTER_PROGRAM = 'Not run: the program before it did not reach its end.';
export const AFTER_DENIAL = 'Not run: an earlier call in this reply was not allowed.';

/** Neighbouring reads run together, and so do workers. Anything else runs alone, after all before it and before all after it. */
export async function runCalls(run: Run, parts: LoopParts, batch?: Batch): Promise<Ending | undefined> {
  const skipRest = (why: string) => skipCalls(run, why, batch?.calls);
  const underWay: { made: ToolCall; call: ToolCall; effect?: Effect; result: Promise<Timed | Halt> }[] = [];
  /** The call that it came from stays open, as do those that have yet to start. */
  let halted: Ending | undefined;
  async function recordResults(): Promise<void> {
    for (const { made, call, effect, result: coming } of underWay.splice(0)) {
      const result = await coming;
      if (result instanceof Halt) {
        halted ??= result.ending;
        continue;
      }
      const observation = effect ? await withNotes(run, parts, call, effect, result) : result;
      await finishCall(run, made, { ...observation, tool: call.name === made.name ? undefined : call.name });
      batch?.onResult(made, observation);
    }
  }
  async function refuse(made: ToolCall, call: ToolCall, why: string): Promise<Ending | undefined> {
    underWay.push({ made, call, result: Promise.resolve(observed('denied', why)) });
    await recordResults();
    if (!halted) await skipRest(AFTER_DENIAL);
    return halted;
  }

  // A sandbox that cannot start is not for the model to mend, so it ends the run.
  await parts.environment.confinement?.ready();
  for (const made of batch?.calls ?? run.state.waiting) {
    if (made.id === run.state.program?.outer) {
      // It began before a resume. The calls that it had left open came first.
      await recordResults();
      if (!halted) await skipRest(AFTER_PROGRAM);
      return halted;
    }
    const call = await revised(run, parts.extensions, made);
    if ('refusal' in call) return refuse(made, made, call.refusal);
    const checked = await validateCall(call, parts, run.signal);
    if ('problem' in checked) {
      const status = run.signal.aborted ? 'skipped' : 'invalid';
      underWay.push({ made, call, result: Promise.resolve(observed(status, checked.problem)) });
      continue;
    }
    const { effect, innerTools } = checked;
    const isAlone = mayChange(effect.type) || innerTools !== undefined;
    const isFull = effect.type === 'read' && underWay.length >= MAX_PARALLEL_READS;
    if (isAlone || isFull || underWay.some((it) => it.effect && it.effect.type !== effect.type)) await recordResults();
    if (halted) return halted;

    const clearance = await permit(run, parts, call, effect);
    if ('refusal' in clearance) return refuse(made, call, clearance.refusal);
    if ('outcome' in clearance) {
      await recordResults();
      // A call that awaits an answer stays open, for a resume to run.
      if (clearance.outcome !== 'needs_user' && !halted) await skipRest(ENDED_FIRST);
      return clearance;
    }

    const inPlace = call === made ? undefined : { name: call.name, arguments: parts.redactor.text(call.arguments) };
    const started = { callId: made.id, name: made.name, effect: effect.type, clearance, revised: inPlace };
    await run.record({ type: 'call_started', ...started });
    // After a crash, the journal must show every change that may have begun.
    if (mayChange(effect.type)) await run.journal.flush();
    if (innerTools) {
      const { runProgram } = await import('./run-program.ts');
      const cleared = { call, accepted: checked, clearance, tools: innerTools, runCalls };
      const { result, wasStopped, ending } = await runProgram(run, parts, cleared);
      underWay.push({ made, call, effect, result: Promise.resolve(result) });
      await recordResults();
      if (!wasStopped) continue;
      if (!halted) await skipRest(AFTER_PROGRAM);
      return halted ?? ending;
    }
    underWay.push({ made, call, effect, result: execute(run, parts, call, checked, clearance) });
    if (isAlone) await recordResults();
  }
  await recordResults();
  return halted;
}

async function withNotes(run: Run, parts: LoopParts, call: ToolCall, effect: Effect, result: Timed): Promise<Timed> {
  const hasFailed = effect.type === 'command' && result.status === 'error';
  const notes = [
    mayChange(effect.type) && (await parts.files.after(run, effect)),
    hasFailed && (await explainWithheld(run, parts, textOf(result.content))),
    ...(await gather(parts.extensions, (it) => it.afterCall?.(run, call, effect, result, parts.files))).map(
      parts.redactor.text,
    ),
  ].flatMap((note) => note || []);
  const forModel = isInner(run.state.program, call.id) ? [...(result.notes ?? []), ...notes] : [];
  return { ...result, content: [...result.content, ...notes.map(text)], notes: forModel.length ? forModel : undefined };
}

async function permit(
  run: Run,
  parts: LoopParts,
  call: ToolCall,
  effect: Effect,
): Promise<Clearance | { refusal: string } | Ending> {
  let clearance: Clearance = { by: 'default', access: [] };
  for (const guard of parts.guards) {
    const verdict = await guard.beforeCall?.(call, effect, run.state);
    if (verdict?.type === 'stop') return verdict.ending;
    if (verdict?.type === 'refuse') return { refusal: verdict.why };
    if (verdict?.type === 'continue') clearance = verdict.clearance ?? clearance;
    if (verdict?.type !== 'ask') continue;
    const answer = run.interruption() ?? (await run.ask(verdict.question, call));
    if (answer !== 'allowed') return answer === 'denied' ? { refusal: DENIED } : answer;
    clearance = { by: 'the user', access: verdict.access };
  }
  // After the question, so that what the user changed while thinking it over is not taken for the call's work.
  if (mayChange(effect.type)) await parts.files.before(run, effect);
  return run.interruption() ?? clearance;
}
