// One Docker or Podman container for a whole run, in which every command and file operation happens.
import type { Confinement, Environment } from '../../core/environment.ts';
import { PawlError } from '../../core/errors.ts';
import { patternsOf, type Rule } from '../../core/rules.ts';
import type { Boundary } from '../boundary.ts';
import { resolved } from '../host-files.ts';
import { randomName } from '../random-name.ts';
import { watchPaths } from '../walls/path-watch.ts';
import { containerCommands } from './commands.ts';
import { type Engine, findEngine } from './engine.ts';
import { containerFiles } from './files.ts';
import { startContainer } from './first-process.ts';
import { type MountPlan, planMounts } from './mounts.ts';
import { type ContainerOptions, checkRequest } from './run-arguments.ts';
import { containerVariables } from './variables.ts';

export interface Container extends Environment {
  engine: Engine;
  name: string;
}

export async function openContainer(boundary: Boundary, options: ContainerOptions): Promise<Container> {
  checkRequest(boundary, options);
  const { root } = boundary;
  const engine = await findEngine(options.image, options.engine, boundary.env, root);
  // Pawl's ripgrep for Linux is linked statically, and runs in any image. Elsewhere the image must have its own.
  const { rgPath } = await import('@vscode/ripgrep');
  const bringsRipgrep = process.platform === 'linux';
  const plan = planMounts(boundary, bringsRipgrep ? [rgPath] : []);
  const variables = await containerVariables(boundary, engine);
  const name = `pawl-${randomName()}`;
  const hasNetwork = boundary.network === 'on';

  const first = await startContainer(engine, { ...options, name, root, hasNetwork, mounts: plan.mounts });
  const commands = containerCommands(engine, name, first, variables);
  const files = containerFiles(engine, name, plan.accessTo);
  const pathWatch = watchPaths();
  plan.watched.forEach(pathWatch.keep);
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    await Promise.all([commands.stopAll(), files.close()]);
    await first.close();
    await commands.close();
    pathWatch.close();
  }

  const confinement: Confinement = {
    name: engine.name,
    isFixed: true,
    accessTo: plan.accessTo,
    widen(access) {
      const lacking = access.filter((rule) => !isInForce(rule, plan, hasNetwork));
      // It has no commands of its own to stop: they are its parent's.
      return { ...environment, ...(lacking.length > 0 && refusing(lacking)), close: async () => {} };
    },
    ready: async () => void (await files.stat(root)),
  };
  const environment: Environment = {
    ...files,
    root,
    confinement,
    setVariables: commands.setVariables,
    async start([program = '', ...args], ...rest) {
      const uncovered = plan.uncovered();
      if (uncovered) {
        const cause = `${uncovered} was replaced outside the container, which therefore no longer protects it`;
        throw new PawlError('environment', `No command can run: ${cause}. Resume the run to get a new container.`);
      }
      const command = await commands.start([program === rgPath && !bringsRipgrep ? 'rg' : program, ...args], ...rest);
      void command.exited.then(pathWatch.repair);
      return command;
    },
    close: () => (closing ??= close()),
  };
  return { ...environment, engine, name };
}

function isInForce(rule: Rule, plan: MountPlan, hasNetwork: boolean): boolean {
  const [read] = patternsOf([rule], 'read').map(resolved);
  const [write] = patternsOf([rule], 'write').map(resolved);
  if (read) return plan.isMounted(read) && plan.accessTo(read) !== 'hidden';
  if (write) return plan.accessTo(write) === 'writable';
  return rule.startsWith('net:') && hasNetwork;
}

function refusing(rules: Rule[]): Pick<Environment, 'start' | 'readFile' | 'writeFile'> {
  const refuse = async () => {
    throw new PawlError(
      'environment',
      `A running container cannot be given ${rules.join(', ')}. Do without, or ask the user to resume the run with ` +
        '--network on or an allow rule in the settings for a path that exists, or to start a run without a container.',
    );
  };
  return { start: refuse, readFile: refuse, writeFile: refuse };
}
