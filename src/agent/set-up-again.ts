// The set-up of a run that is taken up again.
import { PawlError, usageError } from '../core/errors.ts';
import type { Terms } from '../core/events.ts';
import type { Trail } from '../loop/trail.ts';
import type { AgentOptions } from './options.ts';
import { requireOwnRun, requireWorkspace, type StoredRun } from './runs/stored-run.ts';
import { alsoIn } from './settings/permissions.ts';
import { fromRecord, withoutCredentials } from './settings/recorded.ts';
import { type Setup, setUp } from './setup.ts';

/** The run's own settings, under those that `options` gives. */
export function setUpAgain(options: AgentOptions, stored: Pick<StoredRun, 'header' | 'trail'>): Setup {
  requireOwnRun(stored.header);
  const setup = withRecordedSettings(options, stored);
  // A fork holds copies of the files that the rules were written to protect.
  const original = stored.trail.start?.prompt.workspace ?? setup.workspace;
  const permissions = alsoIn(setup.settings.permissions, original, setup.workspace);
  return { ...setup, settings: { ...setup.settings, permissions } };
}

function withRecordedSettings(options: AgentOptions, stored: Pick<StoredRun, 'header' | 'trail'>): Setup {
  const { header, trail } = stored;
  const { settings: earlier, lacksCredentials, owedToTrust } = fromRecord(termsOf(trail).settings);
  if (!earlier.model && !options.model) {
    throw usageError(`A program gave this run its model, ${trail.terms?.model}. Name one with --model.`);
  }
  requireWorkspace(stored);
  const here = { ...options, cwd: header.workspace };
  const lineage = { earlier, owedToTrust, project: header.project };
  const setup = setUp(here, lineage);
  if (!lacksCredentials || options.baseUrl || !setup.settings.baseUrl) return setup;
  // The settings that it came from may still hold the whole address.
  const { baseUrl } = setUp({ ...here, model: setup.model }).settings;
  if (baseUrl && withoutCredentials(baseUrl) === earlier.baseUrl) return setUp({ ...here, baseUrl }, lineage);
  throw usageError('The base URL of this run held a credential, which was not stored. Give --base-url again.');
}

export function termsOf({ start, terms }: Trail): Terms {
  if (start && terms?.settings) return terms;
  throw new PawlError('environment', 'The journal does not hold the start of this run. Begin again with: pawl run');
}
