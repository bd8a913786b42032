import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { startScriptedServer } from '../../src/testing/index.ts';
import { thenDone } from './play.ts';
import { type Project, REPOSITORY } from './project.ts';
import { UNATTENDED_FLAGS } from './walls.ts';

export const PAWL = join(REPOSITORY, 'dist', 'pawl.js');

/** Starts a program. Standard input is left open and silent unless `input` is given. */
export function start(where: Project, [program, ...args]: string[], { env = {}, input, ...options }: any = {}) {
  const child = spawn(program, args, { cwd: where.dir, env: { ...where.env, ...env }, ...options });
  onTestFinished(() => void child.kill('SIGKILL'));
  const seen = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (seen[name] += text));
  child.stdin.on('error', () => {});
  if (input !== undefined) child.stdin.end(input);
  const finished = once(child, 'close').then(([code]) => ({
    code,
    ...seen,
    get lines(): any[] {
      return seen.stdout
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line));
    },
  }));
  return { child, seen, finished };
}

export const startPawl = (where: Project, args: string[], options?: any) =>
  start(where, [process.execPath, PAWL, ...args], options);

export const pawl = (where: Project, args: string[], options?: any) => startPawl(where, args, options).finished;

/** A scripted server for this test, and the flags that point Pawl at it. */
export async function serve(replies: any[]) {
  const server = await startScriptedServer(thenDone(replies));
  onTestFinished(() => server.close());
  const model = ['--model', 'openai-compatible/scripted', '--base-url', `${server.url}/v1`];
  return { server, model, run: ['run', 'Do the task.', ...model, ...UNATTENDED_FLAGS] };
}
