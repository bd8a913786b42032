// What Pawl remembers for itself. It is kept apart from the user's settings, which Pawl never rewrites.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../core/errors.ts';
import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import type { Rule } from '../../core/rules.ts';
import { ofKnownFormat, STORED } from '../../core/stored-format.ts';
import { writeAtomically } from '../../environments/atomic-write.ts';

/** What the user has said of one project. */
export type Remembered = {
  allow: Rule[];
  /** The hashes of the project's settings, as they were when trusted. */
  trusted: string[];
  /** Those that the user was asked about, and did not trust. */
  declined: string[];
  /** For each list of detected checks, the commands that the user chose. */
  checks: JsonObject;
};

const fileIn = (dataFolder: string) => join(dataFolder, 'state.json');

/** Empty where the file is missing or damaged: the worst that follows is a question asked again. */
export function readState(dataFolder: string): JsonObject {
  const path = fileIn(dataFolder);
  const state = attempt(() => parseJson(readFileSync(path, 'utf8')));
  return isObject(state) ? ofKnownFormat(state, path) : {};
}

/** Safe while other processes do the same. */
export async function saveState(dataFolder: string, changesTo: (state: JsonObject) => JsonObject): Promise<void> {
  const { withLock } = await import('../../models/local/lock.ts');
  return withLock(fileIn(dataFolder), { signal: AbortSignal.timeout(30_000), onWait() {} }, async () => {
    const state = { ...STORED, ...readState(dataFolder) };
    writeAtomically(fileIn(dataFolder), Buffer.from(`${JSON.stringify({ ...state, ...changesTo(state) }, null, 2)}\n`));
  });
}

const projectsIn = ({ projects }: JsonObject) => (isObject(projects) ? projects : {});

export function rememberedIn(state: JsonObject, project: string): Remembered {
  const entry = projectsIn(state)[project];
  const { allow, trusted, declined, checks } = isObject(entry) ? entry : {};
  const words = (list: unknown) => (Array.isArray(list) ? list.filter((item) => typeof item === 'string') : []);
  return {
    allow: words(allow),
    trusted: words(trusted),
    declined: words(declined),
    checks: isObject(checks) ? checks : {},
  };
}

export function remember(dataFolder: string, project: string, change: (old: Remembered) => Partial<Remembered>) {
  return saveState(dataFolder, (state) => {
    const old = rememberedIn(state, project);
    return { projects: { ...projectsIn(state), [project]: { ...old, ...change(old) } } };
  });
}
