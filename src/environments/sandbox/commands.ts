import type { RunningCommand, StartOptions } from '../../core/environment.ts';
import type { Variables } from '../../core/folders.ts';
import { patternsOf, type Rule, UNSANDBOXED } from '../../core/rules.ts';
import { waitFor, withResolver } from '../../core/timing.ts';
import { type Seed, seedCommand } from './caches.ts';
import { findDenials } from './denials.ts';
import { fileGrants } from './grants.ts';
import type { HelperProcess } from './helper-process.ts';
import type { Instance, Site } from './instance.ts';
import type { Instances } from './instances.ts';
import { proxyVariables } from './network/variables.ts';
import type { Request } from './protocol.ts';

const STOP_DEADLINE_MS = 5000;
const SEED_DEADLINE_MS = 120_000;

type OnOutput = (chunk: Uint8Array) => void;

/** Each merge of so many variables leaves 20 kB of hidden classes in V8's old heap. */
const lastLanes = new WeakMap<Instance, { lane: string; env: Variables }>();

/** Starts a command in the sandbox that fits `access`, with a lease on the network that ends when it does. */
export async function startCommand(
  instances: Instances,
  access: readonly Rule[],
  argv: readonly string[],
  onOutput: OnOutput,
  { hasInput, variables }: StartOptions & { variables: Variables },
): Promise<RunningCommand> {
  const { site, instance, release } = await instances.use(fileGrants(access), true);
  const { gateway, watch, boundary } = site;
  const lease = await gateway.lease(instance.name, site.hostNetwork ? [] : patternsOf(access, 'net'));
  const repairsBefore = watch.repairs();
  const finish = () => {
    gateway.release(lease);
    if (lease.used) instances.retireAllBut(instance);
    release();
  };
  try {
    for (const seed of instance.seeds) if (seed.tool.test(argv.join(' '))) await seedOnce(site, instance, seed);
    const offline = lease.policy.allow.length === 0;
    const lane = `${lease.address} ${offline} ${JSON.stringify(Object.entries(variables))}`;
    const proxy = () => proxyVariables(instance.env, lease.address, instance.proxyPort, offline);
    const last = lastLanes.get(instance);
    const env = last?.lane === lane ? last.env : { ...instance.env, ...variables, ...(!site.hostNetwork && proxy()) };
    lastLanes.set(instance, { lane, env });
    const request = { type: 'start', argv, root: boundary.root, env, lane, hasInput } as const;
    const command = await remoteCommand(instance.helper, request, onOutput, {
      onExited: watch.repair,
      onEnded: finish,
    });
    const denials = async (output: string) => {
      const found = findDenials({ site, layout: instance.layout, lease, argv, output });
      return [...new Set([...found, ...(watch.repairs() > repairsBefore ? [UNSANDBOXED] : [])])];
    };
    return { ...command, denials };
  } catch (error) {
    finish();
    throw error;
  }
}

const seeded = new WeakMap<Seed, Promise<void>>();

function seedOnce({ boundary }: Site, { helper, env }: Instance, seed: Seed): Promise<void> {
  const copy = async () => {
    const request = { type: 'start', argv: seedCommand(seed), root: boundary.root, env, lane: 'seed' } as const;
    const command = await remoteCommand(helper, request, () => {});
    await waitFor(command.ended, SEED_DEADLINE_MS);
    await command.stop();
  };
  const work = seeded.get(seed) ?? copy();
  seeded.set(seed, work);
  return work;
}

async function remoteCommand(
  helper: HelperProcess,
  request: Request & { type: 'start' },
  onOutput: OnOutput,
  { onExited = () => {}, onEnded = () => {} } = {},
): Promise<RunningCommand> {
  let running = true;
  const { promise: exitCode, resolve: exit } = withResolver<number>();
  const { promise: over, resolve: end } = withResolver();
  const { id } = await helper.ask(request, {
    listener(report, body) {
      if (report.type === 'data') onOutput(body);
      if (report.type === 'failed' && running) onOutput(Buffer.from(helper.failure() ? `\n${report.message}\n` : ''));
      if (report.type === 'exited') {
        onExited();
        running &&= report.survivors === true;
        exit(Number.isInteger(report.code) ? report.code : 1);
      }
      if (report.type === 'ended') {
        running = false;
        exit(1);
        end();
      }
    },
  });
  const ended = over.then(onEnded);

  async function stop(): Promise<void> {
    if (running) void helper.ask({ type: 'stop', command: id }).catch(() => {});
    if ((await waitFor(ended, STOP_DEADLINE_MS)).type !== 'done') helper.end('a command could not be stopped');
    await ended;
  }

  function send(isLast: boolean, body?: Uint8Array): void {
    if (running) helper.ask({ type: 'input', command: id, isLast }, { body }).catch(() => {});
  }
  const input = { write: (bytes: Uint8Array) => send(false, bytes), end: () => send(true) };

  return { exited: exitCode, ended, isRunning: () => running, stop, ...(request.hasInput && { input }) };
}
