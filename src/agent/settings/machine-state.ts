// What Pawl remembers for itself. It is kept apart from the user's settings, which Pawl never rewrites.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import { writeAtomically } from '../../environments/atomic-write.ts';
import { withLock } from '../../models/local/lock.ts';

const fileIn = (dataFolder: string) => join(dataFolder, 'state.json');

/** Empty where the file is missing or damaged: the worst that follows is a question asked again. */
export function readState(dataFolder: string): JsonObject {
  try {
    const state = parseJson(readFileSync(fileIn(dataFolder), 'utf8'));
    return isObject(state) ? state : {};
  } catch {
    return {};
  }
}

/** Safe while other processes do the same. */
export function saveState(dataFolder: string, changes: JsonObject): Promise<void> {
  return withLock(fileIn(dataFolder), { signal: AbortSignal.timeout(30_000), onWait() {} }, async () => {
    const state = { ...readState(dataFolder), ...changes };
    writeAtomically(fileIn(dataFolder), Buffer.from(`${JSON.stringify(state, null, 2)}\n`));
  });
}
