// Finds Docker or Podman, and makes sure that it can run the image.
import { execFile } from 'node:child_process';
import { PawlError, usageError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { findProgram, trustedFolders } from '../trusted-programs.ts';

const ENGINES = ['docker', 'podman'] as const;
export type EngineName = (typeof ENGINES)[number];

export interface Engine {
  /** What it really is: `docker` may be Podman under another name. */
  name: EngineName;
  program: string;
  /** For the engine's client, which runs on the host. */
  env: Variables;
  /** The container's root is the user. */
  rootless: boolean;
}

const DEADLINE_MS = 30_000;
const IMAGE_NAME = /^[a-z\d[][\w.:/@[\]-]*$/i;

/** The first engine that answers and has the image. Nothing is pulled: that is the user's to decide. */
export async function findEngine(image: string, only: EngineName | undefined, all: Variables, workspace: string) {
  if (!IMAGE_NAME.test(image)) {
    throw usageError(`${JSON.stringify(image)} is not the name of an image. Give one such as node:22.`);
  }
  const folders = trustedFolders(all.PATH ?? '', workspace);
  const env = { ...all, PATH: folders.join(':') };
  const names = only ? [only] : ENGINES;
  const problems: PawlError[] = [];
  for (const name of names) {
    const program = findProgram(name, folders, workspace);
    if (!program) continue;
    const found = await examine(name, { program, env }, image);
    if (!(found instanceof PawlError)) return found;
    problems.push(found);
  }
  if (problems.length === 0) {
    throw usageError(`A container needs ${names.join(' or ')} on PATH. Install it, or leave out --container.`);
  }
  const kind = problems.some(({ kind }) => kind === 'usage') ? 'usage' : 'environment';
  throw new PawlError(kind, problems.map(({ message }) => message).join('\n'));
}

type Client = Pick<Engine, 'program' | 'env'>;

async function examine(called: EngineName, client: Client, image: string): Promise<Engine | PawlError> {
  const isPodman = called === 'podman' || /podman/i.test((await runClient(client, ['--version'])).text);
  const format = isPodman ? '{{.Host.Security.Rootless}}' : '{{json .SecurityOptions}}';
  const info = await runClient(client, ['info', '--format', format]);
  if (!info.ok) {
    const next = `Start it, and check that \`${called} info\` works for this user.`;
    return new PawlError('environment', `The ${called} engine does not answer: ${info.text}\n${next}`);
  }
  const inspected = await runClient(client, ['image', 'inspect', '--format', '{{.Id}}', image]);
  if (!inspected.ok) {
    return usageError(`${called} has no image ${image} (${inspected.text}). Build it, or run: ${called} pull ${image}`);
  }
  return { ...client, name: isPodman ? 'podman' : 'docker', rootless: /^true$|name=rootless/.test(info.text) };
}

/** The text is the answer, or else the complaint. */
export function runClient(
  { program, env }: Client,
  args: string[],
  { deadlineMs = DEADLINE_MS, signal }: { deadlineMs?: number; signal?: AbortSignal } = {},
): Promise<{ ok: boolean; text: string }> {
  return new Promise((resolve) => {
    const options = { cwd: '/', env, timeout: deadlineMs, signal, killSignal: 'SIGKILL' } as const;
    execFile(program, args, options, (error, stdout, stderr) => {
      const complaint = error?.killed ? `no answer in ${deadlineMs / 1000} s` : stderr.trim() || error?.message;
      resolve({ ok: !error, text: error ? (complaint ?? '').slice(0, 1000) : stdout.trim() });
    });
  });
}
