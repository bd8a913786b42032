// The caller's functions, as the run calls them.
import { messageOf } from '../../core/errors.ts';
import type { LiveEvent, RunEvent } from '../../core/events.ts';
import type { RunState } from '../../core/run-state.ts';
import type { RunHeader } from '../../core/store.ts';
import type { Approver } from '../../loop/approvals.ts';
import { remember } from '../settings/machine-state.ts';
import type { Setup } from '../setup.ts';
import { toPublic } from './public-events.ts';
import { toTeamEvent } from './team-events.ts';
import { withTraces } from './tracer.ts';

export const listenerFor = (setup: Setup, header: RunHeader) => withTraces(setup, header, callerOf(setup, header));

function callerOf({ onEvent, onTeamEvent, attendance }: Setup, header: RunHeader) {
  if (attendance) return attendance.listen;
  return (event: RunEvent | LiveEvent, state: RunState): void => {
    const ofTeam = onTeamEvent && toTeamEvent(event, state);
    if (ofTeam) onTeamEvent(ofTeam);
    const shown = onEvent && toPublic(event, state, header);
    if (!shown) return;
    // A listener's fault is not the run's, whether it throws now or rejects later.
    (async () => onEvent(shown))().catch((error) => process.emitWarning(`onEvent failed: ${messageOf(error)}`));
  };
}

export function approverFor({ onApproval, attendance, settings, folders, project }: Setup, first?: Approver): Approver {
  const program: Approver | undefined =
    onApproval && (async (question, signal) => (await onApproval(question, signal)) ?? false);
  // Under `auto` no call asks, but someone who is there can still settle what the turn would end on.
  const person = attendance?.approve ?? (settings.approve === 'auto' ? undefined : program);
  return async (question, signal, call) => {
    const rules = [...question.rules];
    const answer = (await first?.(question, signal)) ?? (await person?.(question, signal, call));
    if (answer && typeof answer === 'object' && 'for' in answer && answer.for === 'project' && !signal.aborted) {
      await remember(folders.data, project, ({ allow }) => ({ allow: [...new Set([...allow, ...rules])] }));
    }
    return answer;
  };
}

export const hasPerson = ({ attendance, onApproval, settings }: Setup) =>
  attendance !== undefined || (onApproval !== undefined && settings.approve !== 'auto');
