// One stretch of work on a run, from its start or from where its journal stops.
import type { AgentOptions, Resumption } from '../../../agent/options.ts';
import { resumeRun } from '../../../agent/resume-run.ts';
import { runTask } from '../../../agent/run-task.ts';
import { holding, type StoredRun } from '../../../agent/runs/stored-run.ts';
import { setUpAgain } from '../../../agent/set-up-again.ts';
import { setUp } from '../../../agent/setup.ts';
import { PawlError } from '../../../core/errors.ts';
import { CANCELLED, type Ending } from '../../../core/outcome.ts';
import type { Journal } from '../../../core/store.ts';
import { VERSION } from '../../../core/version.ts';
import { type Attendant, attend } from './attend.ts';
import { settleLost } from './budgets.ts';
import { isStored, nextMove, readProgress } from './progress.ts';
import type { Command, Task } from './registry.ts';
import type { Site } from './site.ts';

/** Gives the ending of a run that could not begin, and so has no journal. */
export async function beginRun(site: Site, task: Task, signal: AbortSignal): Promise<Ending | undefined> {
  const { id, createdAt: startedAt } = task;
  // A crash may have left a journal with no start. Whoever is writing one just now keeps it.
  if (await isStored(site.store, id)) {
    if (await readProgress(site.store, id)) return undefined;
    await site.store.remove(id);
  }
  const attendant = attend(site, task, signal);
  async function work(): Promise<Ending> {
    attendant.signal.throwIfAborted();
    const workspace = await site.prepare(task, undefined, attendant.signal);
    const project = site.projectOf?.(task);
    const setup = attendant.equip(setUp({ ...optionsFor(site, task), cwd: workspace }, { project }));
    return runTask(setup, task.text, attendant.signal, { id, startedAt, workspace, project, pawlVersion: VERSION });
  }
  const ending = await endingOf(work, attendant);
  return attendant.hasEnding() ? undefined : ending;
}

export function takeUpRun(site: Site, task: Task, signal: AbortSignal): Promise<void> {
  return holding(site.store, task.id, async (stored, own) => {
    // Decided again under the lock, since another process may have held it meanwhile.
    const progress = await readProgress(site.store, task.id);
    const move = nextMove(task, progress);
    if (move.type !== 'take_up') return;
    await settleLost(site.registry, task.token.id, task.id);
    const { opening } = move;
    if (opening?.type === 'cancel') return finish(own, site, stored, CANCELLED);

    const attendant = attend(site, task, signal, progress?.heard, opening);
    const journal = attendant.watched(task.id, own);
    async function work(): Promise<Ending> {
      const workspace = await site.prepare(task, stored, attendant.signal);
      const here = { ...stored, root: workspace, header: { ...stored.header, workspace } };
      const setup = attendant.equip(setUpAgain(optionsFor(site, task), here));
      return resumeRun(setup, here, journal, { ...resumptionFor(opening, stored), signal: attendant.signal });
    }
    const ending = await endingOf(work, attendant);
    if (attendant.hasEnding()) return;
    // A command that could not be used leaves the run as it was: if it waited, it goes on waiting.
    const earlier = ending.outcome === 'error' && progress?.ending;
    if (earlier) await journal.append({ type: 'warning', message: ending.message });
    await finish(journal, site, stored, earlier || ending);
  });
}

const optionsFor = ({ env }: Site, { settings, repository }: Task): AgentOptions => ({
  ...settings,
  env,
  trust: repository.isTrusted,
});

function resumptionFor(opening: Command | undefined, { trail }: StoredRun): Resumption {
  if (opening?.type !== 'approve') return opening && 'text' in opening ? { message: opening.text } : {};
  // After a crash, the question may be behind the run already.
  return trail.question || trail.ending?.outcome === 'needs_user' ? { answer: opening.allow } : {};
}

async function endingOf(work: () => Promise<Ending>, attendant: Attendant): Promise<Ending> {
  try {
    const { outcome, reason, message } = await work();
    attendant.requireUnpaused();
    return { outcome, reason, message };
  } catch (error) {
    attendant.requireUnpaused();
    if (attendant.signal.aborted) return CANCELLED;
    if (error instanceof PawlError) return { outcome: 'error', reason: 'cannot_start', message: error.message };
    throw error;
  } finally {
    attendant.close();
  }
}

async function finish(journal: Journal, { store }: Site, { header }: StoredRun, ending: Ending): Promise<void> {
  let changedFiles: string[] = [];
  for await (const event of store.read(header.id)) if (event.type === 'run_finished') ({ changedFiles } = event);
  await journal.append({ type: 'run_finished', ending, changedFiles });
  await journal.flush();
}
