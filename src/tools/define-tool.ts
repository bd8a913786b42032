import { usageError } from '../core/errors.ts';
import type { Tool } from '../core/tool.ts';
import { makeTool, success } from './make-tool.ts';
import type { InputSchema } from './schema.ts';

export interface ToolDefinition<Args> {
  /** A letter, then letters, digits, `_` and `-`; at most 64. */
  name: string;
  /** What the model reads to decide when to call it. */
  description: string;
  /** An object schema. The model's arguments are validated against it before `run` is called. */
  input: InputSchema<Args>;
  /** It changes nothing, so it may run beside other reads and never needs approval. */
  readOnly?: boolean;
  /** Two minutes by default. */
  timeoutMs?: number;
  /** A string reaches the model as it is, any other value as JSON, and a thrown error as a failed call. */
  run(args: Args, context: { signal: AbortSignal; workspace: string }): unknown;
}

/** A tool of your own, for `createAgent({ tools })`. */
export function defineTool<Args>(definition: ToolDefinition<Args>): Tool {
  const { name, description, input, readOnly, timeoutMs } = definition;
  if (typeof name !== 'string' || !/^[A-Za-z_][\w-]{0,63}$/.test(name)) {
    throw usageError(`The tool name "${name}" must start with a letter, and hold at most 64 letters, digits, _ and -.`);
  }
  if (typeof description !== 'string' || typeof definition.run !== 'function') {
    throw usageError(`The tool "${name}" needs a description and a run function.`);
  }
  if (timeoutMs !== undefined && !(typeof timeoutMs === 'number' && timeoutMs > 0)) {
    throw usageError(`The timeoutMs of "${name}" must be a number of milliseconds, more than 0.`);
  }
  if (!input?.['~standard']?.jsonSchema) {
    throw usageError(`The input of "${name}" must be a schema from Zod 4.2 or later, or another Standard JSON Schema.`);
  }
  const tool = makeTool({
    name,
    description,
    input,
    timeoutMs,
    effect: () => ({ type: readOnly ? 'read' : 'other' }),
    async run(args, { signal, environment }) {
      const value = await definition.run(args, { signal, workspace: environment.root });
      return success(typeof value === 'string' ? value : (JSON.stringify(value) ?? 'Done.'));
    },
  });
  if (tool.parameters.type !== 'object') {
    throw usageError(`The input of "${name}" must describe an object, such as z.object({ query: z.string() }).`);
  }
  return tool;
}
