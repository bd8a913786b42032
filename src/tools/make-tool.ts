import type { Environment } from '../core/environment.ts';
import { text } from '../core/messages.ts';
import type { Effect, Tool, ToolContext, ToolResult } from '../core/tool.ts';
import { type InputSchema, parametersOf, validate } from './schema.ts';

export const DEFAULT_TIMEOUT_MS = 120_000;

export interface ToolParts<Args> {
  name: string;
  description: string;
  input: InputSchema<Args>;
  timeoutMs?: number;
  retries?: number;
  effect(args: NoInfer<Args>, environment: Environment): Effect | Promise<Effect>;
  run(args: Args, context: ToolContext): Promise<ToolResult>;
}

/** Binds a schema to the code that relies on it: `effect` and `run` only ever see arguments that passed. */
export function makeTool<Args>(parts: ToolParts<Args>): Tool {
  const { name, description, input, timeoutMs, retries, effect, run } = parts;
  return {
    name,
    description,
    parameters: parametersOf(input),
    timeoutMs: timeoutMs ?? DEFAULT_TIMEOUT_MS,
    retries,
    async accept(raw, environment) {
      const checked = await validate(input, raw);
      if ('problem' in checked) return checked;
      return { effect: await effect(checked.value, environment), run: (context) => run(checked.value, context) };
    },
  };
}

export const success = (message: string): ToolResult => ({ content: [text(message)] });
export const failure = (message: string): ToolResult => ({ content: [text(message)], isError: true });
