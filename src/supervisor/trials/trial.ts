// A trial runs checks on a variant of the workspace. This is what its kinds share: its folder, and its end.
import { join } from 'node:path';
import type { Environment } from '../../core/environment.ts';
import { isDiskFull, messageOf, PawlError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { isWithin } from '../../core/rules.ts';
import type { Override } from '../../core/versions.ts';
import { makeTrialFolder, sweepTrials } from '../../environments/trial-folder.ts';
import { resolveLinks, statOf } from '../../workspace/files/disk.ts';
import { planChanges, type TrialChanges } from '../../workspace/trial/changes.ts';
import { foldersOfTrial } from '../../workspace/trial/files.ts';

interface TrialRequest {
  root: string;
  home: string;
  /** Pawl's own, which commands cannot see. */
  dataFolder: string;
  /** What commands see. */
  env: Variables;
  overrides: readonly Override[];
  signal: AbortSignal;
}

export interface Trial extends TrialRequest {
  /** Those that it has its own of. */
  folders: string[];
  changes: TrialChanges;
  /** A new folder that is removed with the trial. A `hidden` one is out of the sight of the run's commands. */
  makeFolder(kind: 'hidden' | 'temporary'): Promise<string>;
  /** The last to be added is done first. */
  atEnd(step: () => unknown): void;
  /** Names the cause and the next step of a failure to make it. */
  explain(error: unknown): unknown;
}

export async function openTrial(request: TrialRequest, open: (trial: Trial) => Promise<Environment>) {
  const { root, env, signal } = request;
  signal.throwIfAborted();
  if (!statOf(root)?.isDirectory()) {
    const next = 'Run Pawl where the files are, or run the check on the original files yourself.';
    throw new PawlError('environment', `A trial needs the workspace, and ${root} is not on this machine. ${next}`);
  }
  const folders = foldersOfTrial(root, request.home);
  const temporary = [env.TMPDIR ?? '', '/tmp', '/var/tmp'].filter((path) => path[0] === '/' && statOf(path));
  const parents = { temporary, hidden: [join(request.dataFolder, 'trials'), '/tmp', '/var/tmp'] };
  const ending = new AbortController();
  const steps: (() => unknown)[] = [];
  let parent: string | undefined;

  async function makeFolder(kind: 'hidden' | 'temporary'): Promise<string> {
    parent = parents[kind].map(resolveLinks).find((path) => !folders.some((folder) => isWithin(folder, path)));
    if (!parent) throw new PawlError('environment', `A trial needs room outside ${root}. Work in a folder below it.`);
    const folder = await makeTrialFolder(parent, root);
    steps.push(folder.remove);
    return folder.path;
  }

  function explain(error: unknown): unknown {
    if (signal.aborted) return signal.reason;
    if (error instanceof PawlError) return error;
    const [cause, next] = isDiskFull(error)
      ? ['the disk is full', 'Free some space there']
      : [messageOf(error), 'Check the space and the permissions there'];
    const message = `Cannot make a trial in ${parent ?? root}: ${cause}. ${next}, and try again.`;
    return new PawlError('environment', message, { cause: error });
  }

  let closing: Promise<void> | undefined;
  async function end(): Promise<void> {
    ending.abort();
    const failures: unknown[] = [];
    for (let step = steps.pop(); step; step = steps.pop()) {
      await (async () => step())().catch((error) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  }
  const close = () => (closing ??= end());

  try {
    for (const path of new Set(Object.values(parents).flat())) await sweepTrials(path);
    const environment = await open({
      ...request,
      signal: AbortSignal.any([signal, ending.signal]),
      folders,
      changes: planChanges(root, request.overrides),
      makeFolder,
      atEnd: (step) => void steps.push(step),
      explain,
    });
    await environment.confinement?.ready();
    signal.throwIfAborted();
    return { ...environment, close } satisfies Environment;
  } catch (error) {
    await close().catch(() => {});
    throw explain(error);
  }
}
