// What Pawl's own apps hear of a workflow and of workers: the public events, and what else it takes to draw the tree.
import type { LiveEvent, RunEvent } from '../../core/events.ts';
import type { Json } from '../../core/json.ts';
import type { RunState } from '../../core/run-state.ts';
import type { Doing } from '../../core/tree.ts';
import type { AgentEvent } from './event-schema.ts';
import { publicWorker } from './public-result.ts';

type Public<Type extends AgentEvent['type']> = Extract<AgentEvent, { type: Type }>;

export type TeamEvent =
  | { type: 'workflow_started'; isStrategy: boolean; isResumed: boolean }
  /** What the workflow returned, which is the run's answer. */
  | { type: 'workflow_answered'; text: string }
  | (Public<'flow_started'> & { parent?: string })
  | (Public<'flow_finished'> & { result?: Json })
  /** It works for the operation `key` of the workflow, or for the call `call_id` of its parent. */
  | (Public<'worker_started'> & { key?: string; call_id?: string })
  | Public<'worker_progress'>
  | { type: 'worker_activity'; run_id: string; doing: Doing }
  | (Public<'worker_finished'> & { reason: string; is_paused: boolean; changed_files: string[]; left_in?: string });

/** `state` is the run's state after the event. */
export function toTeamEvent(event: RunEvent | LiveEvent, { workers }: RunState): TeamEvent | undefined {
  const known = 'runId' in event ? workers[event.runId] : undefined;
  const worker = known && publicWorker(known);
  switch (event.type) {
    case 'workflow_started':
      return { type: event.type, isStrategy: event.isStrategy === true, isResumed: event.isResumed === true };
    case 'workflow_finished':
      return event.answer.trim() && !event.isStopped ? { type: 'workflow_answered', text: event.answer } : undefined;
    case 'flow_started':
    case 'flow_finished':
      return event;
    case 'worker_started':
      return worker && { type: event.type, ...worker, task: event.task, key: event.key, call_id: event.callId };
    case 'worker_progress':
      return worker && { type: event.type, ...worker };
    case 'worker_activity':
      return { type: event.type, run_id: event.runId, doing: event.doing };
    case 'worker_finished': {
      const { type, ending, answer, isPaused = false, changedFiles, leftIn } = event;
      const report = { ...ending, answer, is_paused: isPaused, changed_files: changedFiles, left_in: leftIn };
      return worker && { type, ...worker, ...report };
    }
    default:
      return undefined;
  }
}
