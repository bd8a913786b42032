// Which model answers, and how much room it has.
import { observationLimit } from '../context/capture.ts';
import { roomFor, type Windows } from '../context/room.ts';
import type { Model } from '../core/model.ts';
import type { LoopParts } from './parts.ts';
import type { Run } from './run.ts';

export async function activeModel({ state: { standIn } }: Run, parts: LoopParts): Promise<Model> {
  return (standIn && (await parts.otherModel(standIn))) ?? parts.model;
}

/** False where no such model is set, or it has taken over already. */
export async function handOver(run: Run, parts: LoopParts, role: 'stronger', why: string) {
  const model = run.state.standIn === role ? undefined : await parts.otherModel(role);
  if (model) await run.record({ type: 'model_changed', role, model: model.id, why });
  return model !== undefined;
}

/** What the user said of the window holds for the run's own model alone. */
export const windowsOf = (model: Model, parts: LoopParts): Windows => ({
  given: model === parts.model ? parts.givenWindow : undefined,
  known: model.contextWindow,
});

export const roomOf = ({ conversation }: Run, parts: LoopParts, model: Model) =>
  roomFor(conversation.size(), windowsOf(model, parts), conversation.meter.learnt());

/** The most characters in one observation, by what is known now of the window that it goes into. */
export async function maxCharsOf(run: Run, parts: LoopParts): Promise<number> {
  // A replay's results were shaped when they were recorded.
  if (parts.maxChars === Infinity) return Infinity;
  return observationLimit(roomOf(run, parts, await activeModel(run, parts)).window);
}
