// For runs that outgrow their window.
import { onTestFinished } from 'vitest';
import * as z from 'zod';
import { defineTool } from '../../src/index.ts';
import { type ScriptedServerOptions, startScriptedServer } from '../../src/testing/scripted-server.ts';
import { call, DONE, play } from './play.ts';
import type { Project } from './project.ts';

export const SUMMARY = { text: 'Scripted summary.' };

export const page = (n: number, chars: number) =>
  Array.from({ length: Math.ceil(chars / 40) }, (_, line) => `page ${n} line ${line}`.padEnd(39, '.')).join('\n');

/** Gives a different output for each `n`, with no process to start and no snapshot to take. */
export const pages = defineTool({
  name: 'page',
  description: 'Gives a page.',
  input: z.object({ n: z.number(), chars: z.number() }),
  readOnly: true,
  run: ({ n, chars }: any) => page(n, chars),
});

let next = 0;
/** Steps whose bulk is output, which can be hidden. */
export const outputs = (count: number, chars = 3000) =>
  Array.from({ length: count }, () => call('page', { n: next++, chars }));
/** Steps whose bulk is prose, which only a summary can shorten. */
export const musings = (count: number) => outputs(count, 40).map((reply) => ({ ...reply, text: page(next++, 3000) }));

/** Plays `replies` to requests with tools, and `summary` to those without. */
export function withSummaries(replies: any[], summary: any = SUMMARY) {
  let [turn, sides] = [0, 0];
  return (request: any) => {
    const isSide = !(request.body ?? request).tools?.length;
    const reply = isSide ? summary : (replies[turn++] ?? DONE);
    return typeof reply === 'function' ? reply(request, isSide ? sides++ : turn) : reply;
  };
}

export const SMALL = { tools: [pages], offeredTools: ['page', 'read', 'write'], sandbox: 'off', contextWindow: 8000 };

export async function playLong(where: Project, replies: any[], { summary, ...options }: any = {}) {
  const played = await play(where, Array(2000).fill(withSummaries(replies, summary)), { ...SMALL, ...options });
  const texts = (hasTools: boolean) =>
    played.requests.filter(({ tools }) => tools.length > 0 === hasTools).map((request) => JSON.stringify(request));
  const methods = played.ofType('compaction').map(({ method }) => method);
  return { ...played, methods, sent: texts(true), sides: texts(false) };
}

const KEYS = ['ANTHROPIC', 'OPENAI', 'GEMINI', 'OPENROUTER', 'DEEPSEEK'].map((name) => [
  `${name}_API_KEY`,
  'made-up-key',
]);

/** The strict server, and the options that point a run at it as `model`. */
export async function serveLong(where: Project, model: string, script: any, options?: ScriptedServerOptions) {
  const server = await startScriptedServer(script, options);
  onTestFinished(server.close);
  const baseUrl = `${server.url}/${model.startsWith('google/') ? 'v1beta' : 'v1'}`;
  return { server, options: { ...SMALL, model, baseUrl, env: { ...where.env, ...Object.fromEntries(KEYS) } } };
}
