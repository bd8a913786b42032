// A snapshot on each side of whatever may change files tells the run's changes from everyone else's.
import { join, relative } from 'node:path';
import { isWithin } from '../core/rules.ts';
import type { Scope } from '../core/scope.ts';
import type { Checkpoint, Snapshot } from '../core/snapshot.ts';
import type { Effect } from '../core/tool.ts';
import type { Snapshots } from '../workspace/snapshots.ts';
import { checkpointOf } from './history.ts';
import type { Run } from './run.ts';

interface Watched {
  root: string;
  snapshots: Snapshots;
  scope?: Scope;
  /** Whether a background job is running. */
  isBusy(): boolean;
  hasDaemons(): boolean;
  /** Hears of the absolute paths that the run has changed. */
  onChange(paths: string[]): void;
  redact(text: string): string;
}

export function watchFiles({ root, snapshots, scope, isBusy, hasDaemons, onChange, redact }: Watched) {
  const created = new Set<string>();
  // What changes while a job runs cannot be told from that job's work.
  let wasBusy = false;
  /** For the model, once there is a result to add them to. */
  const notes: string[] = [];
  const takeNotes = () => redact(notes.splice(0).join('\n')) || undefined;

  async function look(
    run: Run,
    by: Pick<Checkpoint, 'by' | 'only' | 'isSuspect'>,
    signal?: AbortSignal,
  ): Promise<void> {
    const isStillBusy = isBusy();
    const snapshot = await snapshots.take({ signal });
    const whose = wasBusy ? { by: 'agent' as const, isGuess: by.by === 'outside' || undefined } : by;
    wasBusy = isStillBusy;
    const earlier = run.state.checkpoints.at(-1);
    if (!differs(earlier, snapshot)) return;
    await run.record(checkpointOf(run.state, { ...snapshot, ...whose, step: run.state.steps }));
    if (earlier && whose.by === 'agent') await keepScope(run, earlier, 'only' in whose ? whose.only : undefined);
  }

  /** Reverts what has changed outside the scope since `earlier`, of the paths in `only` if that is given. */
  async function keepScope(run: Run, earlier: Pick<Snapshot, 'id'>, only?: readonly string[]): Promise<void> {
    if (!scope) return;
    const { revertOutside } = await import('./keep-scope.ts');
    const note = await revertOutside(run, { snapshots, scope, earlier, only });
    if (note) notes.push(note);
  }

  async function before(run: Run, effect: Effect): Promise<void> {
    if (effect.type === 'write' && isWithin(root, effect.path)) snapshots.include(effect.path);
    const whose = { by: 'outside', isSuspect: hasDaemons() || undefined } as const;
    await look(run, whose, run.signal).catch((error) => run.signal.aborted || Promise.reject(error));
    if (snapshots.isPartial()) {
      await run.warnOnce('This workspace is too large to snapshot whole, so undo covers only a part of it.');
    }
  }

  async function after(run: Run, effect: Effect): Promise<string | undefined> {
    const earlier = run.state.checkpoints.at(-1);
    await look(run, { by: 'agent', only: effect.type === 'write' ? [relative(root, effect.path)] : undefined });
    const later = run.state.checkpoints.at(-1);
    if (!earlier || !later || earlier.id === later.id) return takeNotes();

    const changes = await snapshots.diff(earlier.id, later.id);
    for (const change of changes) if (!change.before) created.add(change.path);
    onChange(changes.map(({ path }) => join(root, path)));
    if (effect.type === 'command' || effect.type === 'jobs') {
      const { damageIn } = await import('./shell-damage.ts');
      notes.push(...(await damageIn(run, { snapshots, earlier, later, changes, created, redact })));
    }
    return takeNotes();
  }

  /** Call once the jobs are stopped: it takes in their last changes. */
  async function settle(run: Run): Promise<void> {
    // No call is under way, as in `before`.
    if (wasBusy) await look(run, { by: 'outside' });
    const text = takeNotes();
    if (text) await run.record({ type: 'notice', about: 'news', text });
  }

  /** For what a command changed before a crash kept anyone from looking. */
  async function catchUp(run: Run, from: string | undefined, changed: readonly string[]): Promise<string | undefined> {
    if (from && changed.length) await keepScope(run, { id: from }, changed);
    return takeNotes();
  }

  const covers = (path: string) => isWithin(root, path) && !snapshots.isPartial();
  return { before, after, covers, settle, catchUp };
}

const differs = (last: Snapshot | undefined, now: Snapshot) =>
  last?.id !== now.id || last.head !== now.head || Boolean(now.unheld?.length);
