import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, it, onTestFinished } from 'vitest';
import type { Environment } from '../../../src/core/environment.ts';
import type { Boundary } from '../../../src/environments/boundary.ts';
import { type BackEnd, findBackEnd } from '../../../src/environments/sandbox/back-ends/find-back-end.ts';
import { openSandbox } from '../../../src/environments/sandbox/sandbox.ts';
import type { Project } from '../../support/project.ts';

const NAMES = ['bubblewrap', 'landlock'] as const;
const found = await Promise.all(NAMES.map((name) => findBackEnd({ PATH: process.env.PATH }, name)));

/** A back end that this machine lacks is skipped, unless PAWL_TEST_REQUIRE_SANDBOX=1. */
export function onEachBackEnd(suite: (backEnd: BackEnd) => void): void {
  found.forEach((backEnd, index) => {
    describe(NAMES[index] as string, () => {
      if (!('problem' in backEnd)) return suite(backEnd);
      it.runIf(process.env.PAWL_TEST_REQUIRE_SANDBOX === '1')('is there', () => {
        throw new Error(backEnd.problem);
      });
    });
  });
}

export function boundaryOf(place: Project, changes: Partial<Boundary> = {}): Boundary {
  mkdirSync(place.pawlHome, { recursive: true });
  return {
    root: place.dir,
    mode: 'workspace',
    network: 'off',
    access: [],
    deny: [],
    env: place.env,
    home: place.home,
    pawlFolders: [place.pawlHome],
    cacheFolder: join(place.pawlHome, 'caches'),
    ...changes,
  };
}

export async function run(environment: Environment, script: string, ...args: string[]) {
  const chunks: Uint8Array[] = [];
  const command = await environment.start(['bash', '-c', script, 'bash', ...args], (chunk) => chunks.push(chunk));
  const code = await command.exited;
  const output = Buffer.concat(chunks).toString();
  return { code, output, denials: await command.denials?.(output), command };
}

/** Closed when the test ends. */
export function sandboxed(backEnd: BackEnd, place: Project, changes: Partial<Boundary> = {}) {
  const environment = openSandbox(boundaryOf(place, changes), backEnd);
  onTestFinished(() => environment.close());
  const confinement = environment.confinement as NonNullable<Environment['confinement']>;
  return {
    environment,
    confinement,
    sh: (script: string, ...args: string[]) => run(environment, script, ...args),
    shWith: (access: string[], script: string, ...args: string[]) => run(confinement.widen(access), script, ...args),
  };
}

/** A server on the host's loopback, closed when the test ends. */
export async function serve(listener: RequestListener = (_request, reply) => reply.end('from the host')) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return { server, port: (server.address() as AddressInfo).port };
}

/** The back end on a machine that cannot mount overlays: its programs refuse any call that mentions one. */
export function withoutOverlays(backEnd: BackEnd, place: Project): BackEnd {
  const folder = join(place.base, 'no-overlays');
  const refusing = (program: string) =>
    `#!/bin/sh\ncase "$*" in *--overlay*|*"-t overlay"*) exit 1;; esac\nexec ${program} "$@"`;
  mkdirSync(folder);
  writeFileSync(join(folder, 'mount'), refusing(place.sh('command -v mount').trim()), { mode: 0o755 });
  writeFileSync(join(folder, 'program'), refusing(backEnd.program), { mode: 0o755 });
  return { ...backEnd, program: join(folder, 'program'), path: `${folder}:${backEnd.path}` };
}
