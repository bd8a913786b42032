import { createAgent } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import type { Project } from './project.ts';
import { UNATTENDED } from './walls.ts';

export const DONE = { text: 'Done. All tests pass.' };

export const call = (name: string, args: object | string = {}) => ({ calls: [{ name, arguments: args }] });
export const together = (...replies: any[]) => ({ calls: replies.flatMap((reply) => reply.calls) });
export const bash = (command: string, more = {}) => call('bash', { command, ...more });
export const read = (path: string, more = {}) => call('read', { path, ...more });
export const edit = (path: string, old_text: string, new_text: string) => call('edit', { path, old_text, new_text });
export const write = (path: string, content: string) => call('write', { path, content });

/** Plays the replies in order, then claims to be done for as long as it is asked. */
export const thenDone = (replies: any[]) => (request: any, turn: number) => {
  const reply = replies[turn] ?? DONE;
  return typeof reply === 'function' ? reply(request) : reply;
};

/** Runs the whole agent, with only the model scripted. With `resume`, a run's id, it goes on with that run. */
export async function play(
  where: Project,
  replies: any[],
  { modelOptions, signal, task, resume, message, answer, ...options }: any = {},
) {
  const model = scriptedModel(thenDone(replies), modelOptions);
  const events: any[] = [];
  const onEvent = (event: any) => {
    events.push(event);
    return options.onEvent?.(event);
  };
  const agent = createAgent({
    model,
    cwd: where.dir,
    env: where.env,
    ...(resume ? {} : UNATTENDED),
    ...options,
    onEvent,
  });
  const result = await (resume
    ? agent.resume(resume, { message, answer, signal })
    : agent.run(task ?? 'Do the task.', { signal }));
  const ofType = (type: string) => events.filter((event) => event.type === type);
  return {
    result,
    id: result.run_id,
    events,
    ofType,
    requests: model.requests,
    outputs: ofType('tool_finished').map((event) => event.output as string),
    statuses: ofType('tool_finished').map((event) => event.status as string),
    warnings: ofType('warning')
      .map((event) => event.message)
      .join('\n'),
  };
}

/** The text of a request's last message. */
export const lastText = (request: any): string =>
  request.messages
    .at(-1)
    .content.map((part: any) => part.text ?? '')
    .join('\n');
