// How a run ended, in its public form: the data behind the receipt.
import type { EventOf } from '../../core/events.ts';
import type { CheckResult } from '../../core/outcome.ts';
import type { Proof, Review } from '../../core/proof.ts';
import { costOf, type RunState, repliesOf } from '../../core/run-state.ts';
import type { RunHeader } from '../../core/store.ts';
import type { Usage } from '../../core/usage.ts';
import type { RunResult } from './event-schema.ts';

export function toResult(
  { ending, changedFiles }: EventOf<'run_finished'>,
  state: RunState,
  run: RunHeader,
): RunResult {
  const { review } = state.proof;
  return {
    type: 'result',
    run_id: run.id,
    ...ending,
    answer: state.answer,
    steps: repliesOf(state),
    usage: publicUsage(state.usage),
    cost_usd: costOf(state),
    changed_files: changedFiles,
    checks: state.checks.map((check) => finalCheck(check, state.proof)),
    new_tests: newTests(state, changedFiles),
    changed_tests: changedTests(state.proof),
    plan: state.plan.map((item) => ({ ...item })),
    review: review ? publicReview(review) : null,
    workers: Object.values(state.workers).map(publicWorker),
  };
}

export function publicWorker({ runId, parent, name, role, model, steps, spend, ending }: RunState['workers'][string]) {
  const used = { steps, usage: publicUsage(spend.usage), cost_usd: spend.costUsd };
  return { run_id: runId, parent, name, role, model, ...used, outcome: ending?.outcome ?? null };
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

/** Those of earlier turns are not looked for again, so they are known to pass only while all does. */
function newTests({ checks, proof: { settled, evidence } }: RunState, changedFiles: string[]): RunResult['new_tests'] {
  const allPass = evidence && checks.every(({ status }) => status === 'passed');
  const isAsItWas = (path: string) => !evidence?.changedTests.some((change) => change.path === path);
  const earlier = settled.newTests
    .filter(({ path }) => changedFiles.includes(path))
    .map((tests) => ({ ...tests, after: allPass && isAsItWas(tests.path) ? tests.after : ('unknown' as const) }));
  return structuredClone([...earlier, ...(evidence?.newTests ?? [])]);
}

function changedTests({ settled, evidence, accepted }: Proof): RunResult['changed_tests'] {
  const changed = [...settled.changedTests, ...(evidence?.changedTests ?? [])].map(({ path, why, key, isAllowed }) => ({
    path,
    why,
    accepted: isAllowed || accepted.includes(key),
  }));
  const why = 'a test that the agent added failed, and is gone';
  const dropped = (evidence?.droppedTests ?? []).map((path) => ({ path, why, accepted: false }));
  return [...new Map([...changed, ...dropped].map((change) => [`${change.path} ${change.why}`, change])).values()];
}
