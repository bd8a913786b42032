// Wiring: gives the supervisor its ways to the world. None of it is needed before the model first says that it is done.

import { relative } from 'node:path';
import { isWithin } from '../../core/rules.ts';
import type { Permissions } from '../../guards/permission.ts';
import { gather } from '../../loop/extension.ts';
import type { LoopParts } from '../../loop/parts.ts';
import type { Run } from '../../loop/run.ts';
import { escalate } from '../../supervisor/escalate.ts';
import { askOnce, OLD_FAILURES } from '../../supervisor/questions.ts';
import type { Supervision } from '../../supervisor/supervision.ts';
import type { TrialGround } from '../../supervisor/trials/run-trial.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import { hasPerson } from '../events/listeners.ts';
import type { Opened } from '../open-parts.ts';
import { toMilliseconds } from '../settings/settings.ts';
import type { Setup } from '../setup.ts';
import { mayHaveChangedFiles, seesAllChanges } from './changed-files.ts';

interface Assembled extends Opened {
  parts: LoopParts;
  permissions: Permissions;
  stopJobs: Supervision['stopJobs'];
}

const loadChanges = () => import('./run-changes.ts');

const trialGround = (setup: Setup, { parts, openTrial, snapshots }: Assembled): TrialGround => ({
  parts,
  openTrial,
  timeoutMs: toMilliseconds(setup.settings.checkTimeout),
  changes: async ({ state }, since) => (await loadChanges()).changesOf(setup, snapshots, state, since),
});

export function afterEditHook(setup: Setup, assembled: Assembled): LoopParts['afterStep'] {
  const commands = setup.settings.afterEdit;
  if (!commands?.length) return undefined;
  let runner: LoopParts['afterStep'];
  return async (run) => {
    const { afterEditRunner } = await import('../../supervisor/after-edit.ts');
    runner ??= afterEditRunner(commands, trialGround(setup, assembled), assembled.permissions);
    return runner(run);
  };
}

export function supervisionFor(setup: Setup, assembled: Assembled): Supervision {
  const { settings, workspace: root } = setup;
  const { parts, permissions, snapshots, stopJobs } = assembled;
  const ground = trialGround(setup, assembled);
  const standing = settings.allowOldFailures ? [OLD_FAILURES] : (permissions.saved ?? []);

  const openRunner = async () =>
    (await import('../../supervisor/run-checks.ts')).checkRunner({
      ...ground,
      permissions,
      snapshots,
      seesAllChanges: () => seesAllChanges(root, assembled),
    });
  let runner: ReturnType<typeof openRunner> | undefined;
  const checking = () => (runner ??= openRunner());

  async function examine(run: Run, isLastChance: boolean) {
    const [{ examine }, { heldText }] = await Promise.all([import('../../supervisor/examine.ts'), loadChanges()]);
    const world = {
      ...ground,
      allowTestChanges: settings.allowTestChanges ?? false,
      ...(await checking()),
      writtenAbove: ({ state }: Run) =>
        state.written
          .filter((path) => isWithin(projectRoot(root), path) && !isWithin(root, path))
          .map((path) => relative(projectRoot(root), path)),
      readUnchanged: ({ state }: Run, path: string) => heldText(snapshots, state, path),
    };
    if (!seesAllChanges(root, assembled)) {
      await run.warnOnce(
        'Commands could change files that no snapshot holds, so a change to a test there is not found.',
      );
    }
    return examine(run, world, isLastChance);
  }

  return {
    maxFixes: settings.maxFixes,
    isPlanning: setup.isPlanning,
    onlyTalked: ({ state }) =>
      setup.attendance !== undefined && !state.hasChangedFiles && (!state.hasActed || seesAllChanges(root, assembled)),
    objection: async (run) => (await gather(parts.extensions, (it) => it.objectToClaim?.(run, parts.files))).join('\n'),
    stopJobs,
    mayHaveChangedFiles: (run) => mayHaveChangedFiles(setup, run.state, assembled),
    runChecks: async (run, mayWait) => (await checking()).runChecks(run, mayWait),
    runAlone: async (run, others) => (await checking()).runAlone(run, others),
    examine,
    review: async (run) =>
      settings.review ? (await import('./review.ts')).review(setup, assembled, run, ground) : undefined,
    ask: (run, question, mayAsk = true) => askOnce(run, question, standing, mayAsk),
    escalate: (run, stuck) => escalate(run, parts, stuck, hasPerson(setup)),
  };
}
