import type { RunEvent } from './events.ts';
import type { RunState } from './run-state.ts';

/** A reply does not name its model. Given a run's events in order, each with the state after it, this says whose turn it is. */
export function followModel(standIn = 'unknown') {
  return (event: RunEvent, state: RunState): string => {
    if (event.type === 'model_changed') standIn = event.model;
    return state.standIn ? standIn : (state.ownModel ?? 'unknown');
  };
}
