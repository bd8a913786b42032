// A trial in a second container, made from the run's as it is now, with a copy mounted in the workspace's place.
import { join } from 'node:path';
import type { Environment } from '../../core/environment.ts';
import type { Boundary } from '../../environments/boundary.ts';
import { type Container, openContainer } from '../../environments/container/open-container.ts';
import type { ContainerOptions } from '../../environments/container/run-arguments.ts';
import { saveImage } from '../../environments/container/saved-image.ts';
import { statOf } from '../../workspace/files/disk.ts';
import { reshapedBy } from '../../workspace/trial/changes.ts';
import { copyWithChanges } from '../../workspace/trial/files.ts';
import type { Trial } from './trial.ts';
import { withinWalls } from './within-walls.ts';

export async function containerTrial(
  trial: Trial,
  boundary: Boundary,
  options: ContainerOptions,
  run: Container | undefined,
): Promise<Environment> {
  const { root, writable, changes, signal, isHidden } = withinWalls(trial, boundary);
  const folder = await trial.makeFolder('hidden');
  const store = join(folder, 'files');
  // A container's walls never move, so the rest of a checkout stays read-only and needs no copy.
  const folders = writable.filter(statOf);
  await copyWithChanges(store, folders, root, changes, { signal, isHidden });
  const saved = run && (await saveImage(run, folder, trial.atEnd, signal));
  const variant = { store, folders, reshaped: reshapedBy(root, changes) };
  const image = saved ?? options.image;
  const container = await openContainer({ ...boundary, mode: 'workspace', variant }, { ...options, image });
  trial.atEnd(container.close);
  return container;
}
