import type { JsonObject } from '../core/json.ts';
import type { Delta, ModelRequest, ToolSpec } from '../core/model.ts';
import type { Draft } from './draft.ts';
import { objectIn } from './fields.ts';
import type { Target } from './target.ts';

/** A wire format. It does no I/O: it turns a request into a body, and events into a reply. */
export interface Protocol {
  /** What follows the base URL. */
  path(target: Target): string;
  headers(target: Target): Record<string, string>;
  /** The history is the body's last key, so that each body extends the one before. */
  encode(request: ModelRequest, target: Target): { body: object; boundTo?: string };
  createReader(onDelta: (delta: Delta) => void): ReplyReader;
}

export interface ReplyReader {
  /** Takes one event of a stream, or a whole reply from a server that does not stream. */
  read(event: JsonObject): void;
  /** Whether the server has said how the reply ends. */
  hasEnded(): boolean;
  /** `sawDone`: the stream closed with `[DONE]`. */
  finish(sawDone: boolean): Draft;
}

export const bearer = ({ apiKey }: Target): Record<string, string> =>
  apiKey ? { authorization: `Bearer ${apiKey}` } : {};

const schemas = new WeakMap<JsonObject, ReturnType<typeof portable>>();

/** The same object for each request, which `encodeBody` then need not look into. */
export function schemaOf({ parameters }: ToolSpec) {
  const schema = schemas.get(parameters) ?? portable(parameters);
  schemas.set(parameters, schema);
  return schema;
}

/** Some APIs refuse `$schema`, and some an object without `properties`. */
function portable({ $schema: _dialect, ...schema }: JsonObject) {
  // A property's schema may also be `true`, which says the same as `{}` and which Ollama cannot read.
  const properties = Object.entries(objectIn(schema.properties)).map(
    ([name, value]) => [name, objectIn(value)] as const,
  );
  return { ...schema, type: 'object' as const, properties: Object.fromEntries(properties) };
}

/** Several APIs refuse an empty list where they accept none. */
export const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

/** A tool as Chat Completions describes it, and Ollama after it. */
export const functionTool = (tool: ToolSpec) => ({
  type: 'function' as const,
  function: { name: tool.name, description: tool.description, parameters: schemaOf(tool) },
});
