import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Checkpoint } from '../../src/core/snapshot.ts';
import { openSnapshots, type SnapshotOptions } from '../../src/workspace/snapshots.ts';
import { applyPlan, planRedo, planUndo } from '../../src/workspace/undo/undo.ts';
import { type Files, project } from '../support/project.ts';

export type Workspace = ReturnType<typeof workspace>;

/** A project with snapshots, and a history that is kept as a run keeps it. */
export function workspace(
  files: Files = {},
  { git = false, ...options }: { git?: boolean } & Partial<SnapshotOptions> = {},
) {
  const p = project(files, { git });
  const folder = join(p.pawlHome, 'snapshots');
  function open(more: Partial<SnapshotOptions> = {}) {
    const opened = openSnapshots({ root: p.dir, folder, skip: [], env: p.env, ...options, ...more });
    onTestFinished(() => opened.close());
    return opened;
  }
  const snapshots = open();
  const history: Checkpoint[] = [];
  let steps = 0;

  /** One step of the agent's. Gives the snapshots around it. */
  async function agent(work: string | (() => unknown)) {
    const before = await snapshots.take();
    history.push({ ...before, by: 'outside', step: steps });
    await (typeof work === 'string' ? p.sh(work) : work());
    const after = await snapshots.take();
    history.push({ ...after, by: 'agent', step: ++steps });
    return { before, after };
  }

  /** The paths that a command changes, as the snapshots see it. */
  async function changedBy(work: string | (() => unknown)) {
    const { before, after } = await agent(work);
    return (await snapshots.diff(before.id, after.id)).map(({ path }) => path);
  }

  /** The files that are held now, with a mark on those that are ignored. */
  async function held(from = snapshots) {
    const { id } = await from.take();
    const all = [...(await from.store()).trees.compare(undefined, id)].filter(({ path }) => !path.endsWith('/'));
    return all.map(({ path, isIgnored }) => (isIgnored ? `!${path}` : path)).sort();
  }

  /** As the command does it: in an instance of its own. */
  async function takeBack(by: 'undo' | 'redo', step: number) {
    const own = open();
    const now = await own.take();
    const plan = await (by === 'undo' ? planUndo(own, history, now, step) : planRedo(own, history, now));
    history.push({ ...plan.now, by: 'outside', step: steps });
    const { only, actions, conflicts } = await applyPlan(own, plan);
    history.push({ ...(await own.take()), by, step, only });
    await own.close();
    const did = actions.map(({ action, path }) => `${action} ${path}`);
    return { did, conflicts, uncovered: plan.uncovered };
  }
  const undo = (toStep = 0) => takeBack('undo', toStep);
  const redo = () => takeBack('redo', steps);

  return { ...p, undo, redo, tree: () => treeOf(p.dir), folder, open, snapshots, history, agent, changedBy, held };
}

/** Everything in a folder but `.git`, read without the code under test. Names and contents have a character for each byte. */
export function treeOf(folder: string, prefix = ''): Record<string, string> {
  const tree: Record<string, string> = {};
  const bytes = (name: string) => Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(name, 'latin1')]);
  for (const name of readdirSync(bytes(prefix), 'latin1').filter((name) => name !== '.git')) {
    const path = bytes(prefix + name);
    const stats = lstatSync(path);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isDirectory()) Object.assign(tree, { [`${prefix}${name}/`]: mode }, treeOf(folder, `${prefix}${name}/`));
    else if (stats.isSymbolicLink()) tree[prefix + name] = `-> ${readlinkSync(path, 'latin1')}`;
    else if (stats.isFile()) tree[prefix + name] = `${mode} ${readFileSync(path, 'latin1')}`;
  }
  return tree;
}
