// A mistake that would end every run as an error shows when the server starts, while its operator is still looking.
import { existsSync } from 'node:fs';
import { tryModel } from '../../../agent/parts/open-model.ts';
import { choosePlace } from '../../../agent/parts/walls.ts';
import { type Setup, setUp } from '../../../agent/setup.ts';
import { PawlError, usageError } from '../../../core/errors.ts';
import type { Variables } from '../../../core/folders.ts';
import type { ServiceConfig } from '../config.ts';
import { policyFor } from '../policy.ts';

/** Gives the warnings that every run on some repository would get. */
export async function requireReady(config: ServiceConfig, env: Variables): Promise<Set<string>> {
  const warnings: string[] = [];
  for (const repository of config.repositories.values()) {
    const setup = setUp({ ...policyFor(config, repository, env).given, cwd: '/', env });
    const advice = `For the service, the flags are keys under "settings" in ${config.path}, such as "model" and "baseUrl".`;
    const own = await rehearse(setup).catch((error) => {
      throw error instanceof PawlError ? usageError(`${repository.name}: ${error.message}\n${advice}`) : error;
    });
    warnings.push(...own);
  }
  return new Set(warnings);
}

async function rehearse(setup: Setup): Promise<string[]> {
  const { workflow } = setup.settings;
  await tryModel(setup);
  if (workflow && !existsSync(workflow)) throw usageError(`There is no workflow file ${workflow}. Check the path.`);
  return [...setup.warnings, ...(await choosePlace(setup)).warnings];
}
