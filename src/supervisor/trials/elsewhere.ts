// Where nothing can be mounted, a trial is a copy in another place.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../core/environment.ts';
import { PawlError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { UNSANDBOXED } from '../../core/rules.ts';
import { waitFor } from '../../core/timing.ts';
import { localEnvironment } from '../../environments/local.ts';
import { adapting, borrowed } from '../../environments/wrappers.ts';
import { nameFromBytes, nameToBytes } from '../../workspace/files/disk.ts';
import { copyWithChanges } from '../../workspace/trial/files.ts';
import { relocation } from '../../workspace/trial/relocation.ts';
import { ownBuildFolders, relocatedVariables } from '../../workspace/worktree/moved-variables.ts';
import type { Trial } from './trial.ts';

const PROBE_DEADLINE_MS = 30_000;

/** Copies into `folder`, where each file has its real path with `store` before it. */
export async function copyElsewhere(trial: Trial, folder: string, isHidden?: (path: string) => boolean) {
  const { root, folders, changes, signal } = trial;
  const store = storeIn(folder);
  const moved = relocation(store, folders);
  const writes = new Map(changes.writes);
  for (const [path, version] of writes) {
    if (version.kind !== 'link') continue;
    writes.set(path, { ...version, bytes: nameToBytes(moved.linkTarget(nameFromBytes(Buffer.from(version.bytes)))) });
  }
  const takes: typeof moved.takes = (from, to, stats) => isHidden?.(from) || moved.takes(from, to, stats);
  await copyWithChanges(store, folders, root, { ...changes, writes }, { signal, isHidden, takes });
  moved.linkNeighbours();
  return {
    root: store + root,
    moved: moved.text,
    /** A command may name the workspace by its full path too. */
    adapt: (argv: readonly string[]) => argv.map(moved.text),
    variables: (env: Variables, temp = folder) => ({
      ...relocatedVariables(env, moved),
      ...ownBuildFolders(env, root, folders, temp),
    }),
  };
}

const storeIn = (folder: string) => join(folder, 'files');

export async function localTrial(trial: Trial, folder?: string): Promise<Environment> {
  const copy = await copyElsewhere(trial, folder ?? (await trial.makeFolder('temporary')));
  const local = localEnvironment({ root: copy.root, env: { ...trial.env, ...copy.variables(trial.env) } });
  trial.atEnd(local.close);
  return adapting(local, copy.adapt);
}

/** Outside the walls nothing is mounted, and a daemon such as Docker's would find the real files. So that gets a copy. */
export async function withUnsandboxedCopy(trial: Trial, walled: Environment): Promise<Environment> {
  const folder = await trial.makeFolder('hidden');
  const open = () => localTrial(trial, folder).catch((error) => Promise.reject(trial.explain(error)));
  const outside = borrowed(storeIn(folder) + trial.root, open);
  trial.atEnd(outside.close);
  function guarded(view: Environment): Environment {
    const { confinement } = view;
    if (!confinement) return view;
    const widen: typeof confinement.widen = (access) =>
      access.includes(UNSANDBOXED) ? outside : guarded(confinement.widen(access));
    return { ...view, confinement: { ...confinement, widen } };
  }
  return guarded(walled);
}

/** In an environment that a program brought. It must share this machine's files. */
export async function customTrial(trial: Trial, own: Environment): Promise<Environment> {
  const folder = await trial.makeFolder('temporary');
  const refusal = new PawlError(
    'environment',
    `The custom environment cannot work in ${folder}, where a trial's copy of the workspace goes. ` +
      'Let it write there, or set TMPDIR to a folder that it shares with this machine.',
  );
  writeFileSync(join(folder, 'shared'), '');
  const chunks: Uint8Array[] = [];
  const script = `test -w "$1/shared" && for name in $(compgen -e); do printf '%s=%s\\0' $name "\${!name}"; done`;
  const probe = await own.start(['bash', '-c', script, 'bash', folder], (chunk) => chunks.push(chunk));
  const answer = await waitFor(probe.exited, PROBE_DEADLINE_MS, trial.signal);
  await probe.stop();
  if (answer.type !== 'done' || answer.value !== 0) throw refusal;
  const pairs = String(Buffer.concat(chunks)).matchAll(/(\w+)=([^\0]*)\0/g);
  const env = Object.fromEntries([...pairs].map(([, name, value]) => [name, value]));

  const copy = await copyElsewhere(trial, folder);
  const settings = Object.entries(copy.variables(env)).map(([name, value]) => `${name}=${value}`);
  const enter = ['bash', '-c', 'cd -- "$1" && shift && exec env "$@"', 'bash', copy.root, ...settings];
  function viewOf(outer: Environment): Environment {
    const view = borrowed(copy.root, async () => outer);
    trial.atEnd(view.close);
    const walls = outer.confinement;
    const confinement: typeof walls = walls && {
      name: walls.name,
      isFixed: walls.isFixed,
      accessTo: (path) => walls.accessTo(path),
      ready: () => walls.ready(),
      widen: (access) => viewOf(walls.widen(access)),
    };
    return { ...view, confinement };
  }
  return adapting(viewOf(own), (argv) => [...enter, ...copy.adapt(argv)]);
}
