import { listOf, objectOf, unionOf } from './layout.ts';

const BOUNDS = ['minimum', 'exclusiveMinimum', 'maximum', 'minLength', 'maxLength', 'maxItems', 'pattern', 'default'];

/** What a JSON Schema accepts, written like a type. Its descriptions are no part of the promise. */
// biome-ignore lint/suspicious/noExplicitAny: a schema is any JSON
export function printSchema(schema: any): string {
  const { $ref, type, items, properties, additionalProperties: others, required = [] } = schema;
  const choices = schema.anyOf ?? schema.oneOf;
  if ($ref) return $ref.split('/').at(-1);
  if (choices) return unionOf(choices.map(printSchema));
  if (schema.enum || 'const' in schema) return unionOf((schema.enum ?? [schema.const]).map(JSON.stringify));
  if (items) return listOf(printSchema(items));
  if (type === 'object') {
    const member = ([name, value]) => `${name}${required.includes(name) ? '' : '?'}: ${printSchema(value)}`;
    return objectOf([
      ...Object.entries(properties ?? {}).map(member),
      ...(others ? [`[string]: ${printSchema(others)}`] : []),
    ]);
  }
  if (schema.format) return `${type} (${schema.format})`;
  const bounds = BOUNDS.filter((name) => name in schema && Math.abs(schema[name]) !== Number.MAX_SAFE_INTEGER);
  const said = bounds.map((name) => `${name} ${schema[name]}`).join(', ');
  return `${unionOf([type ?? 'unknown'].flat())}${said && ` (${said})`}`;
}
