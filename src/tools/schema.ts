import { isObject, type JsonObject } from '../core/json.ts';

interface Issue {
  readonly message: string;
  readonly path?: ReadonlyArray<PropertyKey | { readonly key: PropertyKey }> | undefined;
}

type Validated<Value> = { readonly value: Value; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A schema from Zod 4.2 or later, or any library that follows Standard Schema and Standard JSON Schema. */
export interface InputSchema<Value> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Validated<Value> | Promise<Validated<Value>>;
    readonly jsonSchema: { readonly input: (options: { readonly target: 'draft-2020-12' }) => Record<string, unknown> };
  };
}

/** Without what would only cost tokens: the dialect's address, and the bounds that every integer has. */
export function parametersOf(schema: InputSchema<unknown>): JsonObject {
  const { $schema: _, ...parameters } = schema['~standard'].jsonSchema.input({ target: 'draft-2020-12' });
  const lean = (key: string, value: unknown) =>
    (key === 'maximum' || key === 'minimum') && Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER ? undefined : value;
  return JSON.parse(JSON.stringify(parameters, lean));
}

export async function validate<Value>(
  schema: InputSchema<Value>,
  input: unknown,
): Promise<{ value: Value } | { problem: string }> {
  const result = await schema['~standard'].validate(input);
  if (!result.issues) return result;
  // Many models write null for an optional argument that they mean to leave out.
  if (isObject(input) && Object.values(input).includes(null)) {
    return validate(schema, Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null)));
  }
  return { problem: result.issues.slice(0, 10).map(describeIssue).join('; ') };
}

function describeIssue({ path = [], message }: Issue): string {
  const where = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
  return where ? `${where}: ${message}` : message;
}
