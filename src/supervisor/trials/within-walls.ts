import { join } from 'node:path';
import { isWithin } from '../../core/rules.ts';
import type { Boundary } from '../../environments/boundary.ts';
import { planLayout } from '../../environments/walls/layout.ts';
import { outermost } from '../../workspace/files/disk.ts';
import type { Trial } from './trial.ts';

export interface WalledTrial extends Trial {
  /** Of the outermost paths that commands cannot read, which are not to be copied. */
  isHidden(path: string): boolean;
  /** The parts of its folders that commands can write with no further grant. */
  writable: string[];
}

/** What is hidden stays so: no other version of it is put there. */
export function withinWalls(trial: Trial, boundary: Boundary): WalledTrial {
  const { root, folders, changes } = trial;
  const { zones, zoneOf } = planLayout({ ...boundary, mode: 'workspace' }, [], { private: [], needed: [] });
  const hidden = new Set(zones.filter(({ access }) => access === 'hidden').map(({ path }) => path));
  const writes = [...changes.writes].filter(([path]) => zoneOf(join(root, path)).access !== 'hidden');
  const writable = [...folders, ...zones.map(({ path }) => path)].filter(
    (path) => zoneOf(path).access === 'writable' && folders.some((folder) => isWithin(folder, path)),
  );
  return {
    ...trial,
    changes: { ...changes, writes: new Map(writes) },
    isHidden: (path) => hidden.has(path) && !isWithin(path, root),
    writable: outermost([root, ...writable]),
  };
}
