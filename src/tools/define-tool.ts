import { messageOf, PawlError, usageError } from '../core/errors.ts';
import type { Tool } from '../core/tool.ts';
import { makeTool, success } from './make-tool.ts';
import type { InputSchema } from './schema.ts';

const MAX_RETRIES = 10;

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
  /** How often a `readOnly` call that throws or times out is tried again. Once by default; other calls never are. */
  retries?: number;
  /** A string reaches the model as it is, any other value as JSON, and a thrown error as a fault of the tool. */
  run(args: Args, context: { signal: AbortSignal; workspace: string }): unknown;
}

/** A tool of your own, for `createAgent({ tools })`. */
export function defineTool<Args>(definition: ToolDefinition<Args>): Tool {
  const { name, description, input, readOnly, timeoutMs, retries } = definition;
  if (typeof name !== 'string' || !/^[A-Za-z_][\w-]{0,63}$/.test(name)) {
    throw usageError(`The tool name "${name}" must start with a letter, and hold at most 64 letters, digits, _ and -.`);
  }
  if (typeof description !== 'string' || typeof definition.run !== 'function') {
    throw usageError(`The tool "${name}" needs a description and a run function.`);
  }
  if (timeoutMs !== undefined && !(typeof timeoutMs === 'number' && timeoutMs > 0)) {
    throw usageError(`The timeoutMs of "${name}" must be a number of milliseconds, more than 0.`);
  }
  if (retries !== undefined && !(Number.isInteger(retries) && retries >= 0 && retries <= MAX_RETRIES)) {
    throw usageError(`The retries of "${name}" must be a whole number from 0 to ${MAX_RETRIES}.`);
  }
  if (retries && !readOnly) {
    throw usageError(`"${name}" may have effects, so it is never tried again. Remove retries, or mark it readOnly.`);
  }
  if (!input?.['~standard']?.jsonSchema) {
    throw usageError(`The input of "${name}" must be a schema from Zod 4.2 or later, or another Standard JSON Schema.`);
  }
  const tool = makeTool({
    name,
    description,
    input,
    timeoutMs,
    retries,
    effect: () => ({ type: readOnly ? 'read' : 'other' }),
    async run(args, { signal, environment }) {
      try {
        const value = await definition.run(args, { signal, workspace: environment.root });
        return success(typeof value === 'string' ? value : (JSON.stringify(value) ?? 'Done.'));
      } catch (cause) {
        // Built-in tools throw plain errors for bad news. This kind marks a fault.
        throw new PawlError('environment', messageOf(cause), { cause });
      }
    },
  });
  if (tool.parameters.type !== 'object') {
    throw usageError(`The input of "${name}" must describe an object, such as z.object({ query: z.string() }).`);
  }
  return tool;
}
