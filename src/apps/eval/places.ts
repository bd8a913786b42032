// Where an evaluation keeps its results and its workspaces.
import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf, usageError } from '../../core/errors.ts';
import { removeFolder } from '../../environments/folders.ts';
import { entriesOf, resolved } from '../../environments/host-files.ts';
import { sha256 } from '../../journal/blobs.ts';
import { LOG_NAME } from './log.ts';
import { plainName } from './tasks/task.ts';
import { removeWorkspace } from './workspace.ts';

export interface Places {
  output: string;
  work: string;
  /** This evaluation's results and those of earlier ones, which hold solutions, where they are outside Pawl's folder. */
  outputs: string[];
}

const OUTPUT_LINK = 'output';

/** Without `given`, the same sources always lead to the same place, so the same command resumes. */
export function openPlaces(dataFolder: string, sources: string[], given: string | undefined): Places {
  const all = join(resolved(dataFolder), 'evals');
  const names = (given ? [given] : sources).map(resolved);
  const home = join(all, `${plainName(basename(names[0] ?? ''))}-${sha256(names.join('\0')).slice(0, 8)}`);
  const output = given ? resolved(given) : home;
  if (given && entriesOf(output).length && !existsSync(join(output, LOG_NAME))) {
    throw usageError(`${given} holds other files. Give --output a new or empty folder, or that of an evaluation.`);
  }
  try {
    for (const folder of [dataFolder, home, output]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw usageError(`Cannot make a folder for the results: ${messageOf(error)}. Give another --output.`);
  }
  if (given) {
    rmSync(join(home, OUTPUT_LINK), { force: true });
    symlinkSync(output, join(home, OUTPUT_LINK));
  }
  const links = entriesOf(all).map(({ name }) => join(all, name, OUTPUT_LINK));
  const outputs = links.filter((link) => link === join(home, OUTPUT_LINK) || existsSync(join(link, LOG_NAME)));
  return { output, work: join(home, 'work'), outputs: outputs.filter(existsSync) };
}

/** Removes the workspaces that no unfinished attempt needs. */
export function tidyWork({ work }: Places, needed: string[]): void {
  const kept = new Set(needed.map(dirname));
  for (const folder of entriesOf(work).map(({ name }) => join(work, name))) {
    if (kept.has(folder)) continue;
    for (const { name } of entriesOf(folder)) removeWorkspace(join(folder, name));
    removeFolder(folder);
  }
}
