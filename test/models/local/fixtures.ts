import * as z from 'zod';
import type { JsonObject } from '../../../src/core/json.ts';
import { type Message, type ToolCall, text } from '../../../src/core/messages.ts';
import type { ToolSpec } from '../../../src/core/model.ts';

const tool = (name: string, description: string, shape: z.ZodRawShape): ToolSpec => ({
  name,
  description,
  parameters: z.toJSONSchema(z.object(shape)) as JsonObject,
});

/** Shaped like Pawl's own tools. */
export const TOOLS = [
  tool('bash', 'Run a shell command in the project.', {
    command: z.string().min(1),
    timeout_seconds: z.number().positive().optional(),
    background: z.boolean().optional(),
  }),
  tool('job', 'Read, wait for or stop a background command.', {
    id: z.string().optional(),
    action: z.enum(['read', 'wait', 'stop']).optional(),
  }),
  tool('read', 'Read a file.', {
    path: z.string().min(1),
    offset: z.int().min(1).optional().describe('First line'),
    limit: z.int().min(1).max(2000).optional(),
  }),
  tool('edit', 'Replace one piece of text in a file.', {
    path: z.string(),
    old_text: z.string(),
    new_text: z.string(),
  }),
  tool('write', 'Create or replace a file.', { path: z.string(), content: z.string() }),
  tool('search', 'Search files for a regular expression.', {
    pattern: z.string(),
    path: z.string().optional(),
    glob: z.string().optional(),
    context: z.int().min(0).max(20).optional(),
  }),
  tool('list', 'List the files of the project.', { path: z.string().optional(), glob: z.string().optional() }),
];

export { assistant, user } from '../support.ts';

export const resultOf = (call: ToolCall, value: string): Message => ({
  role: 'tool',
  callId: call.id,
  name: call.name,
  content: [text(value)],
  isError: false,
});
