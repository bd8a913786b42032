import { messageOf } from '../core/errors.ts';
import { clip } from '../core/format.ts';
import { isObject } from '../core/json.ts';
import type { ToolCall } from '../core/messages.ts';
import { waitFor } from '../core/timing.ts';
import type { Tool, ValidCall } from '../core/tool.ts';
import { type LoopParts, toolNamed } from './parts.ts';

export const ENDED_FIRST = 'Not run: the run ended first.';

export type Accepted = ValidCall & Pick<Tool, 'timeoutMs' | 'innerTools'>;

/** A call that is safe to run, or what the model must fix. Broken arguments are never repaired. */
export async function validateCall(
  call: ToolCall,
  parts: LoopParts,
  signal: AbortSignal,
): Promise<Accepted | { problem: string }> {
  const tool = toolNamed(parts, call.name);
  if (!tool) {
    const names = parts.tools.map(({ name }) => name).join(', ');
    return { problem: `There is no tool named "${clip(call.name, 100)}". The tools are: ${names}.` };
  }

  let input: unknown;
  try {
    input = JSON.parse(call.arguments.trim() || '{}');
  } catch (error) {
    const advice = 'If they were cut off, send less at once: split a large write into a short one followed by edits.';
    return { problem: `The arguments are not valid JSON (${messageOf(error)}), so nothing ran. ${advice}` };
  }

  try {
    // A custom tool's schema may look things up.
    const waited = await waitFor(tool.accept(input, parts.environment), tool.timeoutMs, signal);
    if (waited.type === 'aborted') return { problem: ENDED_FIRST };
    if (waited.type !== 'done') return { problem: 'Checking the arguments did not finish, so nothing ran.' };
    const accepted = waited.value;
    if (!('problem' in accepted)) return { ...accepted, timeoutMs: tool.timeoutMs, innerTools: tool.innerTools };
    return { problem: `Invalid arguments: ${clip(accepted.problem, 1000)}. Usage: ${signatureOf(tool)}.` };
  } catch (error) {
    return { problem: `Invalid arguments: ${clip(messageOf(error), 1000)}` };
  }
}

function signatureOf({ name, parameters: { properties, required } }: Tool): string {
  const names = Object.keys(isObject(properties) ? properties : {});
  const isRequired = (key: string) => Array.isArray(required) && required.includes(key);
  return `${name}{${names.map((key) => (isRequired(key) ? key : `${key}?`)).join(', ')}}`;
}
