// A run as a trajectory in Harbor's Agent Trajectory Interchange Format. It refuses unknown keys, so ours go in `extra`.
import { toResult } from '../../../agent/events/public-result.ts';
import { offeredIn } from '../../../core/events.ts';
import { costOf, NEW_RUN, nextState } from '../../../core/run-state.ts';
import type { Store } from '../../../core/store.ts';
import { stepsOf } from './atif-steps.ts';
import { jsonText } from './json-text.ts';
import { type RunTree, readTree, type Warn } from './run-tree.ts';

export const exportAtif = async (store: Store, runId: string, warn?: Warn) =>
  jsonText(trajectoryOf(await readTree(store, runId, warn)), 2);

function trajectoryOf(run: RunTree): object {
  const { header, state, entries, children, gaps } = run;
  const terms = entries.flatMap(({ event }) => ('tools' in event ? [event] : []));
  const tools = new Map(terms.flatMap((it) => [...offeredIn(it), ...it.tools]).map((tool) => [tool.name, tool]));
  const steps = stepsOf(run);
  return {
    schema_version: 'ATIF-v1.7',
    session_id: header.id,
    trajectory_id: header.id,
    agent: {
      name: 'pawl',
      version: header.pawlVersion ?? 'unknown',
      model_name: terms[0]?.model,
      tool_definitions: [...tools.values()].map((tool) => ({ type: 'function', function: tool })),
    },
    notes: gaps.join(' ') || undefined,
    steps,
    final_metrics: {
      total_prompt_tokens: state.usage.input,
      total_completion_tokens: state.usage.output,
      total_cached_tokens: state.usage.cacheRead,
      total_cost_usd: costOf(state) ?? undefined,
      total_steps: steps.length,
    },
    subagent_trajectories: children.length ? children.map(trajectoryOf) : undefined,
    extra: { name: run.name, workspace: header.workspace, result: resultOf(run) },
  };
}

/** The last line of `pawl run --json`. Null for a run that is going, or was killed. */
function resultOf({ header, entries }: RunTree) {
  let [state, result] = [NEW_RUN, null as object | null];
  for (const { event } of entries) {
    state = nextState(state, event);
    if (event.type === 'run_finished') result = toResult(event, state, header);
    if (event.type === 'run_resumed') result = null;
  }
  return result;
}
