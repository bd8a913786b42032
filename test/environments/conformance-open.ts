// Opens each kind of environment. It imports no test library, since a process that a test kills runs it too.
import type { Environment } from '../../src/core/environment.ts';
import type { Boundary } from '../../src/environments/boundary.ts';
import { openContainer } from '../../src/environments/container/open-container.ts';
import { localEnvironment } from '../../src/environments/local.ts';
import { type BackEndName, findBackEnd } from '../../src/environments/sandbox/back-ends/find-back-end.ts';
import { openSandbox } from '../../src/environments/sandbox/sandbox.ts';
import type { Project } from '../support/project.ts';

export type Kind = 'local' | 'docker' | 'podman' | BackEndName;

export const CONTAINER = { image: 'test-image', memory: '256m', cpus: 1, pids: 128 };

export const boundaryOf = (where: Project, more: Partial<Boundary> = {}): Boundary => ({
  root: where.dir,
  mode: 'workspace',
  network: 'off',
  access: [],
  deny: [],
  env: where.env,
  home: where.home,
  pawlFolders: [where.pawlHome],
  cacheFolder: `${where.pawlHome}/cache`,
  ...more,
});

export async function openEnvironment(kind: Kind, boundary: Boundary): Promise<Environment> {
  if (kind === 'local') return localEnvironment(boundary);
  if (kind === 'docker' || kind === 'podman') return openContainer(boundary, { ...CONTAINER, engine: kind });
  const backEnd = await findBackEnd(boundary.env, kind);
  if ('problem' in backEnd) throw new Error(backEnd.problem);
  return openSandbox(boundary, backEnd);
}

export async function begin(environment: Environment, script: string | string[]) {
  const chunks: Uint8Array[] = [];
  const argv = typeof script === 'string' ? ['bash', '-c', '--', script] : script;
  const command = await environment.start(argv, (chunk) => chunks.push(chunk));
  return { ...command, bytes: () => Buffer.concat(chunks), output: () => Buffer.concat(chunks).toString() };
}

export async function run(environment: Environment, script: string | string[]) {
  const command = await begin(environment, script);
  return { code: await command.exited, output: command.output() };
}
