// The values that flags and arguments take.

import { homedir } from 'node:os';
import { belongsTo } from '../../../agent/runs/find-runs.ts';
import { ACTIONS, STRATEGIES } from '../../../agent/settings/settings.ts';
import { workspaceAt } from '../../../agent/setup.ts';
import { attempt } from '../../../core/errors.ts';
import { withHome } from '../../../core/folders.ts';
import { clip } from '../../../core/format.ts';
import { APPROVAL_MODES } from '../../../core/guard.ts';
import { EFFORTS } from '../../../core/model.ts';
import { SANDBOX_MODES } from '../../../core/rules.ts';
import { PROVIDERS } from '../../../models/providers.ts';
import { BUILT_IN, OPTIONAL_TOOLS } from '../../../tools/built-in.ts';
import { projectRoot } from '../../../workspace/project-root.ts';
import { FORMATS } from '../../common/export/formats.ts';
import { EMBEDDED } from '../../common/first-run/embedded.ts';
import { openStore } from '../../common/open-store.ts';
import { titledRuns } from '../../common/titled-runs.ts';

export interface Candidate {
  word: string;
  about?: string;
}

/** The shell itself is best at folders and files. */
export type Offer = Candidate[] | 'folders' | 'files';

const MOST_RUNS = 30;

const CHOICES: Record<string, readonly string[]> = {
  effort: EFFORTS,
  actions: ACTIONS,
  strategy: STRATEGIES,
  approve: APPROVAL_MODES,
  sandbox: SANDBOX_MODES,
  network: ['off', 'on'],
  computer: ['browser', 'display', 'off'],
  format: Object.keys(FORMATS),
  for: ['run', 'project'],
  transport: ['stdio', 'http', 'sse'],
};

export const plain = (words: readonly string[]): Candidate[] => words.map((word) => ({ word }));

/** `folder` is the one that `-C` names. */
export async function valuesOf(flag: string, typed: string, folder: string): Promise<Offer> {
  if (['C', 'into', 'clones', 'save-tasks'].includes(flag)) return 'folders';
  if (['workflow', 'output', 'config'].includes(flag)) return 'files';
  if (flag === 'resume') return runIds(typed, folder);
  if (flag === 'tools') return plain(toolLists(typed));
  if (flag.endsWith('model')) return plain(typed.includes('/') ? defaultModels() : providers());
  return plain(CHOICES[flag] ?? []);
}

const providers = () => [...Object.keys(PROVIDERS), 'local'].map((name) => `${name}/`);

const defaultModels = () => [
  ...Object.entries(PROVIDERS).flatMap(([name, { defaultModel }]) => (defaultModel ? `${name}/${defaultModel}` : [])),
  EMBEDDED,
];

function toolLists(typed: string): string[] {
  const lead = typed.slice(0, typed.lastIndexOf(',') + 1);
  return [...Object.keys(BUILT_IN), ...OPTIONAL_TOOLS].flatMap((name) =>
    lead.split(',').includes(name) ? [] : lead + name,
  );
}

/** This project's newest runs. */
export async function runIds(typed: string, folder: string): Promise<Candidate[]> {
  const here = attempt(() => projectRoot(workspaceAt(withHome(folder, homedir()))));
  if (here === undefined) return [];
  const runs = await titledRuns(openStore(), (run) => run.id.startsWith(typed) && belongsTo(here, run), MOST_RUNS);
  return runs.map(({ header, title }) => ({ word: header.id, about: clip(title, 60) }));
}
