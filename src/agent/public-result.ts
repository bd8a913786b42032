// How a run ended, in its public form: the data behind the receipt.
import type { EventOf } from '../core/events.ts';
import type { CheckResult } from '../core/outcome.ts';
import type { Proof, Review } from '../core/proof.ts';
import { costOf, type RunState } from '../core/run-state.ts';
import type { RunHeader } from '../core/store.ts';
import type { Usage } from '../core/usage.ts';
import type { RunResult } from './event-schema.ts';

export function toResult(
  { ending, changedFiles }: EventOf<'run_finished'>,
  state: RunState,
  run: RunHeader,
): RunResult {
  const { evidence, review, accepted } = state.proof;
  return {
    type: 'result',
    run_id: run.id,
    ...ending,
    answer: state.answer,
    steps: state.steps,
    usage: publicUsage(state.usage),
    cost_usd: costOf(state),
    changed_files: changedFiles,
    checks: state.checks.map((check) => finalCheck(check, state.proof)),
    new_tests: structuredClone(evidence?.newTests ?? []),
    changed_tests: (evidence?.changedTests ?? []).map(({ path, why, key, isAllowed }) => ({
      path,
      why,
      accepted: isAllowed || accepted.includes(key),
    })),
    plan: state.plan.map((item) => ({ ...item })),
    review: review ? publicReview(review) : null,
  };
}

export const publicUsage = (usage: Usage): RunResult['usage'] => ({
  input_tokens: usage.input,
  output_tokens: usage.output,
  cache_read_tokens: usage.cacheRead,
  cache_write_tokens: usage.cacheWrite,
  reasoning_tokens: usage.reasoning,
});

export function publicCheck({ command, source, status, exitCode, ms, output, snapshot }: CheckResult) {
  return { command, source, status, exit_code: exitCode, duration_ms: ms, output, snapshot };
}

export const publicReview = ({ runId, model, status, text }: Review) => ({ run_id: runId, model, status, text });

function finalCheck(check: CheckResult, { evidence, outdated }: Proof): RunResult['checks'][number] {
  const isThis = ({ command }: { command: string }) => command === check.command;
  const start = evidence?.atStart.find(isThis);
  return {
    ...publicCheck(check),
    outdated: outdated.includes(check.command),
    with_original_tests: evidence?.withOriginals.find(isThis)?.status,
    at_start: start && {
      status: start.status,
      same_failures: start.isAllOld,
      old_failures: [...start.old],
      new_failures: [...start.fresh],
    },
  };
}
