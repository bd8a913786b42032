import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { AgentOptions } from '../../src/agent/options.ts';
import { choosePlace } from '../../src/agent/parts/walls.ts';
import { setUp } from '../../src/agent/setup.ts';
import type { Environment } from '../../src/core/environment.ts';
import type { Override } from '../../src/core/versions.ts';
import type { Boundary } from '../../src/environments/boundary.ts';
import type { BackEnd } from '../../src/environments/sandbox/back-ends/find-back-end.ts';
import { openSandbox } from '../../src/environments/sandbox/sandbox.ts';
import { sandboxTrial } from '../../src/supervisor/trials/in-sandbox.ts';
import { openTrial } from '../../src/supervisor/trials/trial.ts';
import { boundaryOf, run } from '../environments/sandbox/support.ts';
import type { Project } from '../support/project.ts';

export const file = (path: string, text: string, mode = 0o644): Override => ({
  path,
  version: { kind: 'file', mode, bytes: Buffer.from(text) },
});
export const link = (path: string, target: string): Override => ({
  path,
  version: { kind: 'link', mode: 0o777, bytes: Buffer.from(target) },
});

export interface Trials {
  real: Environment;
  open(overrides: Override[], signal?: AbortSignal): Promise<Environment>;
}

function closedLater(environment: Environment): Environment {
  onTestFinished(() => environment.close());
  return environment;
}

const NEVER = new AbortController().signal;

/** As a run has them. Their temporary folders are the project's own, so that what is left there can be seen. */
export async function trialsOf(where: Project, options: Partial<AgentOptions> = {}): Promise<Trials> {
  const place = await choosePlace(setUp({ cwd: where.dir, env: where.env, ...options }));
  const env = { ...where.env, TMPDIR: where.base };
  return {
    real: closedLater(await place.open(env, [])),
    open: async (overrides, signal = NEVER) => closedLater(await place.openTrial(env, [], overrides, signal)),
  };
}

export function sandboxTrials(
  backEnd: BackEnd,
  where: Project,
  changes: Partial<Boundary> = {},
  canMount = true,
): Trials {
  const boundary = boundaryOf(where, changes);
  const real = openSandbox(boundary, backEnd);
  const request = { ...boundary, dataFolder: where.pawlHome };
  return {
    real: closedLater(real),
    open: async (overrides, signal = NEVER) =>
      closedLater(
        await openTrial({ ...request, overrides, signal }, (trial) => sandboxTrial(trial, boundary, real, canMount)),
      ),
  };
}

export const said = async (environment: Environment, script: string) => (await run(environment, script)).output;

/** Every name, mode, time and byte. */
export const stateOf = (where: Project, folders = '.') =>
  where.sh(`find ${folders} -printf '%p %y %m %T@ %l\\n' | sort; find ${folders} -type f -exec cksum {} + | sort`);

export const leftovers = ({ base, pawlHome }: Project) =>
  [base, join(pawlHome, 'trials')]
    .filter(existsSync)
    .flatMap((folder) => readdirSync(folder))
    .filter((name) => name.startsWith('pawl-trial-'));
