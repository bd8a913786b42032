import * as z from 'zod';
import { isObject } from '../core/json.ts';
import { PLAN_STATUSES } from '../core/plan.ts';
import type { Tool } from '../core/tool.ts';
import { makeTool, success } from './make-tool.ts';

/** The plan is put back into the context after every compaction, so it has to stay small. */
const MAX_ITEMS = 40;
const MAX_ITEM_CHARS = 300;

/** Models write items as the agents that they were trained in take them. */
function asItem(given: unknown): unknown {
  if (typeof given === 'string') return { text: given };
  if (!isObject(given)) return given;
  const isDone = given.done === true || given.status === 'completed';
  return { text: given.text ?? given.content ?? given.step ?? given.title, status: isDone ? 'done' : given.status };
}

export function todoTool(): Tool {
  const item = z.object({ text: z.string().min(1).max(MAX_ITEM_CHARS), status: z.enum(PLAN_STATUSES).optional() });
  return makeTool({
    name: 'todo',
    description: 'Keep a plan for a task of several steps. Give the whole list each time.',
    input: z.strictObject({ items: z.array(z.preprocess(asItem, item)).max(MAX_ITEMS) }),
    effect: () => ({ type: 'read' }),
    async run({ items: given }, { redactor }) {
      const items = given.map(({ text, status = 'pending' }) => ({ text: redactor.text(text), status }));
      const done = items.filter(({ status }) => status === 'done').length;
      return { ...success(`The plan is saved: ${done} of ${items.length} done.`), says: { type: 'plan', items } };
    },
  });
}
