// A tool's schema as plain JSON. It costs nothing at launch: the validator loads at the first call.
import type { JsonObject } from '../core/json.ts';
import type { InputSchema } from './schema.ts';

/** Draft 4 means something else by `exclusiveMinimum`, and both old ones by what stands beside a `$ref`. */
const draftOf = ({ $schema }: JsonObject) =>
  /draft-04/.test(String($schema)) ? '4' : /draft-0[67]/.test(String($schema)) ? '7' : '2020-12';

export function fromJsonSchema<Args>(schema: JsonObject): InputSchema<Args> {
  async function validate(value: unknown) {
    const { Validator } = await import('@cfworker/json-schema');
    // A copy, since the validator writes to it.
    const { valid, errors } = new Validator(structuredClone(schema), draftOf(schema), false).validate(value);
    if (valid) return { value: value as Args };
    // The others only say that something further in is wrong.
    const innermost = errors.filter(({ keyword }) => !['properties', 'items', '$ref', 'false'].includes(keyword));
    const issues = innermost.length ? innermost : errors;
    return {
      issues: issues.map(({ error, instanceLocation }) => ({
        // It goes into a sentence of ours.
        message: error.replace(/\.$/, ''),
        path: instanceLocation.split('/').slice(1),
      })),
    };
  }
  return { '~standard': { validate, jsonSchema: { input: () => schema } } };
}
