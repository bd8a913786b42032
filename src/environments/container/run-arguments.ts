// The engine's command line: every wall of the container is set here.
import { usageError } from '../../core/errors.ts';
import { patternsOf } from '../../core/rules.ts';
import type { Boundary } from '../boundary.ts';
import type { Engine, EngineName } from './engine.ts';
import type { Mount } from './mounts.ts';

export interface ContainerOptions {
  image: string;
  /** By default the first of Docker and Podman that has the image. */
  engine?: EngineName;
  /** Such as `4g`. Swap counts towards it. */
  memory: string;
  cpus: number;
  /** Processes and threads. */
  pids: number;
}

/** Pawl's own shells and the engine's threads take about this many. */
const FEWEST_PIDS = 32;

/** Refuses what a container could only do more loosely than it was asked to. To an engine, 0 means no limit. */
export function checkRequest({ network, deny }: Boundary, { memory, cpus, pids }: ContainerOptions): void {
  if (!/^[1-9]\d*(\.\d+)?[kmg]b?$/i.test(memory)) {
    throw usageError(`A container's memory limit must be a size such as 512m or 4g, not ${JSON.stringify(memory)}.`);
  }
  if (!(cpus >= 0.01 && Number.isFinite(cpus))) {
    throw usageError(`A container's CPU limit must be a number from 0.01 up, not ${cpus}.`);
  }
  if (!(Number.isSafeInteger(pids) && pids >= FEWEST_PIDS)) {
    throw usageError(`A container's process limit must be a whole number from ${FEWEST_PIDS} up, not ${pids}.`);
  }
  const next = 'or leave out --container: the sandbox can tell hosts apart.';
  if (Array.isArray(network) && network.length > 0) {
    throw usageError(`A container cannot be kept to a list of hosts. Use --network on or off, ${next}`);
  }
  const [denied] = patternsOf(deny, 'net');
  if (network === 'on' && denied) {
    throw usageError(
      `A container with a network cannot keep the rule that denies ${denied}. Use --network off, ${next}`,
    );
  }
}

export interface ContainerSpec extends ContainerOptions {
  name: string;
  root: string;
  hasNetwork: boolean;
  mounts: Mount[];
}

/** The container runs `script` in bash, and is removed when that ends. */
export function runArguments(engine: Engine, spec: ContainerSpec, script: string): string[] {
  return [
    ...['run', '--rm', '--interactive', '--pull=never', '--log-driver=none', `--name=${spec.name}`],
    ...[`--memory=${spec.memory}`, `--memory-swap=${spec.memory}`, `--cpus=${spec.cpus}`, `--pids-limit=${spec.pids}`],
    // Under SELinux, the only other way to reach a mount is to relabel the user's files.
    ...['--cap-drop=ALL', '--security-opt=no-new-privileges', '--security-opt=label=disable'],
    ...(spec.hasNetwork ? [] : ['--network=none']),
    ...userArguments(engine),
    ...spec.mounts.map((mount) => `--mount=${mountFields(engine, mount).map(asCsv).join(',')}`),
    ...[`--workdir=${spec.root}`, '--entrypoint=bash', spec.image, ...bashArguments(script)],
  ];
}

/** With `-p`, bash reads no start-up file that the image names. */
export const bashArguments = (script: string) => ['-p', '-c', script, 'pawl'];

/** Whichever user it takes for new files to belong to the one who runs Pawl. */
function userArguments({ name, rootless }: Engine): string[] {
  const user = `--user=${process.getuid?.() ?? 0}:${process.getgid?.() ?? 0}`;
  if (!rootless) return [user];
  return name === 'podman' ? ['--userns=keep-id', user] : ['--user=0:0'];
}

function mountFields({ name }: Engine, { path, source = path, type }: Mount): string[] {
  // The engines would read these as the end of the option, or trim them.
  if (/[\r\n]|\s$/.test(path)) {
    throw usageError(
      `A container cannot mount ${JSON.stringify(path)}. Rename it: no line break, no space at the end.`,
    );
  }
  const target = `target=${path}`;
  switch (type) {
    case 'writable':
      return ['type=bind', `source=${source}`, target];
    case 'read-only':
      return ['type=bind', `source=${source}`, target, 'ro'];
    case 'empty-file':
      return ['type=bind', 'source=/dev/null', target, 'ro'];
    case 'empty-folder':
      // Left to itself, Podman fills the new folder with a copy of what it covers.
      return ['type=tmpfs', target, 'ro', ...(name === 'podman' ? ['notmpcopyup'] : [])];
  }
}

/** `--mount` is one row of CSV, so unlike `--volume` it can carry commas and colons. */
const asCsv = (field: string) => (/[",]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field);
