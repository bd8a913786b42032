// All that comes before the first run: the tasks, the places, and the walls around them.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { choosePlace } from '../../agent/parts/walls.ts';
import type { Settings } from '../../agent/settings/settings.ts';
import { foldersFor, setUp } from '../../agent/setup.ts';
import { usageError } from '../../core/errors.ts';
import { isWithin, UNSANDBOXED } from '../../core/rules.ts';
import { resolved } from '../../environments/host-files.ts';
import { neededToRun, placesToHide } from './hiding.ts';
import { openLog } from './log.ts';
import { openPlaces, tidyWork } from './places.ts';
import { named, type Sample, sampled } from './tasks/choose.ts';
import { readCommits } from './tasks/from-git.ts';
import { readSource, sortOut } from './tasks/load.ts';
import type { Found, Skipped } from './tasks/task.ts';
import type { Bench } from './workspace.ts';

export interface Request {
  /** Absolute, like the other paths. */
  sources: string[];
  /** With --from-git, how many commits to take. */
  commits?: number;
  globs: string[];
  sample?: Sample;
  repos?: string;
  output?: string;
  setup?: string;
  jobs: number;
  /** What all the runs share. */
  settings: Settings & { trust?: boolean };
  /** Pawl's own, which must stay readable. */
  script: string;
  signal: AbortSignal;
  onSkipped(skipped: Skipped): void;
  onWarning(message: string): void;
}

export type Prepared = Awaited<ReturnType<typeof prepare>>;

const wallsIn = ({ sandbox, network, container, approve }: Settings) => ({ sandbox, network, container, approve });

/** The caller closes it. */
export async function prepare(request: Request) {
  const { sources, commits, globs, sample, repos, settings, signal } = request;
  const data = resolved(foldersFor(process.env).data);
  if (repos && !existsSync(repos)) throw usageError(`--clones needs a folder of clones, and there is no ${repos}.`);
  const found: Found[] = [];
  for (const source of sources) {
    const clones = { given: repos, cache: join(data, 'evals', 'clones') };
    found.push(...(await (commits ? readCommits(source, commits, settings.checks) : readSource(source, clones))));
  }
  const { tasks: all, skipped } = sortOut(found);
  (all.length ? skipped : skipped.slice(1)).forEach(request.onSkipped);
  if (!all.length) throw usageError(`No task could be read. ${skipped[0]?.task}: ${skipped[0]?.why}`);
  const tasks = sample ? sampled(named(all, globs), sample) : named(all, globs);

  const setup = setUp({ ...wallsIn(settings), cwd: '/' });
  const { walls } = await choosePlace(setup);
  const isContained = walls.mode !== 'off';
  if (!isContained) request.onWarning('With no sandbox, commands can read the hidden tests and the solutions.');
  else if (setup.settings.network !== 'off') request.onWarning('With the network on, the agent may look solutions up.');

  const places = openPlaces(data, sources, request.output);
  const secrets = [...sources, ...all.flatMap((task) => task.secrets)];
  const needed = [...neededToRun(request.script, process.env.PATH), data];
  // Pawl's own folder is hidden as it is, but for the workspace.
  const hidden = (await placesToHide(secrets, places.outputs, needed)).filter((path) => !isWithin(data, path));
  const deny = [...hidden.map((path) => `read:${path}`), ...(isContained ? [UNSANDBOXED] : [])];
  // Given outright, so that no task's own settings change them. Notes would carry solutions to the next attempt.
  const guarded = { ...wallsIn(setup.settings), permissions: { deny }, memory: false };
  const bench: Bench = { folder: places.work, walls: guarded, setup: request.setup, signal };

  const log = openLog(places.output);
  function close(): void {
    tidyWork(places, log.openWorkspaces());
    log.close();
  }
  return { tasks, skipped, places, hidden, guarded, isContained, bench, log, close };
}
