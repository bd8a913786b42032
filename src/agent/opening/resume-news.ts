import { describeChecks, describeWalls, PLANNING } from '../../context/prompt.ts';
import type { Terms } from '../../core/events.ts';
import { listed } from '../../core/format.ts';
import { describeScope } from '../../core/scope.ts';
import { NEW_BUDGET } from '../../loop/hear-user.ts';
import type { StoredRun } from '../runs/stored-run.ts';
import { termsOf } from '../set-up-again.ts';

/** What has changed for the model since it last heard. The system prompt cannot say it without losing the cache. */
export function newsFor({ header, trail }: StoredRun, now: Terms, hasMessage: boolean): string {
  const earlier = termsOf(trail);
  const ifChanged = (describe: (terms: Terms) => string) => describe(now) !== describe(earlier) && describe(now);
  const isTempLost = !trail.keptTemp || earlier.walls.by?.startsWith('container');
  const hasNewBudget = hasMessage || ifChanged(({ limits }) => JSON.stringify(limits));
  const gone = now.code && now.code.interpreter !== earlier.code?.interpreter ? (trail.variables ?? []) : [];
  const news = [
    trail.isNewFork && `The workspace is now ${header.workspace}, a copy. Use no path into the old one.`,
    trail.hasLostWorkers && 'Your earlier workers stayed with the run that this one came from. Start new ones.',
    trail.wasUndone && 'The user has used undo on your changes. Look at the files before you go on.',
    trail.hadJobs && 'Your background jobs have ended: none outlives a turn or a restart of Pawl.',
    gone.length > 0 && `The interpreter of run_code has started afresh, so these are gone: ${listed(gone, 50)}.`,
    trail.usedTemp && isTempLost && earlier.walls.by && 'The temp folder is empty again.',
    trail.isWrappingUp && hasNewBudget && NEW_BUDGET,
    trail.hasGap && 'A part of this conversation was lost. Look at the files before you repeat anything.',
    ifChanged(({ isPlanning }) => (isPlanning ? PLANNING : 'Plan mode is off: you can change files now.')),
    ifChanged(({ walls }) => describeWalls(walls)),
    ifChanged(
      ({ checks }) => describeChecks(checks.filter(({ source }) => source !== 'agent')) || 'No check is set now.',
    ),
    ifChanged(({ settings: { scope } }) =>
      Array.isArray(scope) && scope.length ? describeScope({ globs: scope.map(String) }) : 'Any path may change now.',
    ),
  ];
  return news.filter(Boolean).join('\n');
}
