import { isObject, type Json, type JsonObject } from '../core/json.ts';
import type { ToolSpec } from '../core/model.ts';

/** One line for a tool and one for each argument that explains itself: half the tokens of its JSON Schema. */
export function describeTool({ name, description, parameters }: ToolSpec): string {
  const notes = propertiesOf(parameters).flatMap(([key, schema]) =>
    isObject(schema) && typeof schema.description === 'string' ? [`\n  ${key}: ${schema.description}`] : [],
  );
  return `- ${name} ${objectType(parameters)}: ${description}${notes.join('')}`;
}

const propertiesOf = ({ properties }: JsonObject) => (isObject(properties) ? Object.entries(properties) : []);

function objectType(schema: JsonObject): string {
  const required = Array.isArray(schema.required) ? schema.required : [];
  const fields = propertiesOf(schema).map(
    ([key, value]) => `${key}${required.includes(key) ? '' : '?'}: ${typeOf(value)}`,
  );
  return `{${fields.join(', ')}}`;
}

/** A schema in TypeScript's notation, which models have read a great deal of. */
function typeOf(schema: Json | undefined): string {
  if (!isObject(schema)) return 'any';
  if (schema.const !== undefined) return JSON.stringify(schema.const);
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
  if (schema.properties !== undefined) return objectType(schema);
  const branches = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(branches)) return branches.map(typeOf).join(' | ');
  if (schema.type === 'array') return `Array<${typeOf(schema.items)}>`;
  return [schema.type ?? 'any'].flat().join(' | ');
}
