// The world as one process of a run met it, played back to the real loop and supervisor.
import type { Environment } from '../../core/environment.ts';
import { type EventOf, GUARD_TOPICS, type Recorded, type Terms } from '../../core/events.ts';
import { CONTINUE, type Guard } from '../../core/guard.ts';
import type { Failure, Model, Reply, ToolSpec } from '../../core/model.ts';
import type { Tool } from '../../core/tool.ts';
import type { LoopParts } from '../../loop/parts.ts';
import type { Run } from '../../loop/run.ts';
import type { Supervision } from '../../supervisor/supervision.ts';
import { builtInTools } from '../../tools/built-in.ts';
import { createSeenFiles } from '../../tools/files/seen-files.ts';
import { createJobs } from '../../tools/shell/jobs.ts';
import { playExtension } from './extension.ts';
import { playSupervision } from './supervision.ts';

/** Thrown to leave the loop where the record ends. */
export const END_OF_TAPE = Symbol('end of tape');

const refuse = () => Promise.reject(new Error('A replay touches nothing.'));

/** It can name a path, which validation needs, and do nothing else. */
const nowhere = (root: string): Environment => ({
  root,
  realPath: async (path) => path,
  start: refuse,
  stat: refuse,
  readFile: refuse,
  writeFile: refuse,
  close: async () => {},
});

export function todaysTools(root: string): Map<string, Tool> {
  const tools = builtInTools({ seen: createSeenFiles(root), jobs: createJobs() });
  return new Map(tools.map((tool) => [tool.name, tool]));
}

interface Tape {
  /** Begins with a request. */
  tape: Recorded[];
  terms: Terms;
  root: string;
  /** That of the model whose turn it is, where it can be had. */
  encoder(): Model | undefined;
}

export function playBack(
  run: Run,
  { tape, terms, root, encoder }: Tape,
): { parts: LoopParts; supervision: Supervision } {
  const after = byRequest(tape);
  const recorded = <Type extends Recorded['type']>(type: Type) =>
    (after.get(run.state.requests) ?? []).filter((event): event is EventOf<Type> & Recorded => event.type === type);
  const resultOf = (id: string) => recorded('call_finished').find(({ callId }) => callId === id);

  // A change of model comes from the record, as news. The failure that led to it need only keep the loop going.
  const ledToChange = () => recorded('model_changed').length > 0 && recorded('images_withdrawn').length === 0;
  const model: Model = {
    id: terms.model,
    reasons: false,
    cost: async () => 0,
    prepare: (request) => ({
      body: encoder()?.prepare(request).body ?? [],
      async send(): Promise<Reply | Failure> {
        const [[reply], [failure]] = [recorded('reply'), recorded('request_failed')];
        if (reply) return { type: 'reply', message: reply.message, stop: reply.stop, usage: reply.usage };
        if (!failure) throw END_OF_TAPE;
        return {
          type: 'failure',
          kind: ledToChange() ? 'transient' : failure.kind,
          message: failure.message,
          concession: failure.concession,
          retryAfterMs: 0,
        };
      },
    }),
  };

  const builtIn = todaysTools(root);
  const playTool = (spec: ToolSpec): Tool => ({
    ...spec,
    timeoutMs: Infinity,
    async accept(input, environment) {
      const tool = terms.customTools.includes(spec.name) ? undefined : builtIn.get(spec.name);
      const accepted = (await tool?.accept(input, environment)) ?? { effect: { type: 'other' } as const };
      if ('problem' in accepted) return accepted;
      return {
        effect: accepted.effect,
        async run({ callId }) {
          // No program runs, but what it declared through its calls counts.
          for (const inner of recorded('inner_call').filter(({ outer }) => outer === callId)) {
            const result = resultOf(inner.call.id);
            if (!result?.says) continue;
            await run.record(inner);
            await run.record({ ...result, notes: undefined });
          }
          const { content = [], status, says } = resultOf(callId) ?? {};
          return { content, isError: status !== 'ok', says };
        },
      };
    },
  });

  const news = new Set<Recorded>();
  /** Each piece once, and only what the record has ahead of `until`. */
  async function passOnNews(until?: Recorded['type']): Promise<void> {
    for (const event of after.get(run.state.requests) ?? []) {
      // Whoever stops short of something is not yet on the way to the next request.
      if (event.type === until || (until && LEADS_TO_A_REQUEST.includes(event.type))) return;
      if (!isNews(event) || news.has(event)) continue;
      news.add(event);
      await run.record(event);
    }
  }
  /** Steering is passed on as news. This need only tell where it kept a final answer from being judged. */
  async function hearUser(): Promise<boolean> {
    const first = after.get(run.state.requests)?.find((event) => event.type === 'user_message' || isJudging(event));
    if (first?.type !== 'user_message') return false;
    await passOnNews();
    return true;
  }
  const guard: Guard = {
    beforeRequest: () => passOnNews().then(() => CONTINUE),
    beforeCall({ id }) {
      if (!resultOf(id)) throw END_OF_TAPE;
      return CONTINUE;
    },
  };

  return {
    parts: {
      model,
      otherModel: async () => undefined,
      // Compactions come from the record.
      givenWindow: Infinity,
      environment: nowhere(root),
      tools: [...(terms.code ? [terms.code.tool] : []), ...terms.tools].map(playTool),
      guards: [guard],
      extensions: [playExtension(recorded, playTool)],
      hearUser,
      redactor: { text: (text) => text, stream: () => ({ push: (chunk) => chunk, flush: () => new Uint8Array() }) },
      withheldIn: () => [],
      // Results were shaped when they were recorded.
      maxChars: Infinity,
      files: { before: async () => {}, after: async () => undefined, changed: async () => [], covers: () => true },
    },
    supervision: playSupervision(terms, () => after.get(run.state.requests) ?? [], passOnNews),
  };
}

const LEADS_TO_A_REQUEST: Recorded['type'][] = [
  'user_message',
  'side_request',
  'side_reply',
  'compaction',
  'model_changed',
];

const isNews = (event: Recorded) =>
  event.type === 'notice'
    ? GUARD_TOPICS.some((topic) => topic === event.about)
    : LEADS_TO_A_REQUEST.includes(event.type);

const isJudging = (event: Recorded) =>
  event.type === 'notice' ? !isNews(event) : ['check_started', 'evidence', 'review'].includes(event.type);

/** What was recorded after each request, by its number. A side request belongs with the one before it. */
function byRequest(tape: Recorded[]): Map<number, Recorded[]> {
  const after = new Map<number, Recorded[]>();
  let group: Recorded[] = [];
  for (const event of tape) {
    if (event.type === 'request') group = [];
    else group.push(event);
    if (event.type === 'request' || event.type === 'side_request') after.set(event.number, group);
  }
  return after;
}
