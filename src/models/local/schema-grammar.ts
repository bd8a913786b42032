import { isObject, type Json, type JsonObject } from '../../core/json.ts';

// node-llama-cpp has a converter from JSON Schema, but it makes every property required.

/** Any JSON, on one line. Spacing is fixed, so that a model cannot lose itself in white space. */
export const JSON_RULES = String.raw`value ::= object | array | string | number | boolean | "null"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
array ::= "[" (value (", " value)*)? "]"
string ::= "\"" char* "\""
char ::= [^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
boolean ::= "true" | "false"
positive ::= [1-9] [0-9]{0,14}
integer ::= "0" | "-"? positive
fraction ::= "." [0-9]{1,15}
number ::= "-"? ("0" | positive) fraction? ([eE] [-+]? [0-9]{1,2})?`;

/** llama.cpp unrolls a counted repetition, and refuses a long one. */
const MAX_COUNT = 500;

/** A GBNF expression that matches exactly `text`. */
export function literal(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

export const oneOf = (expressions: readonly string[]) => `(${expressions.join(' | ')})`;

interface Scope {
  /** What `$ref` points into. */
  root: JsonObject;
  /** Starts the name of each rule made here. */
  name: string;
  rules: string[];
  /** The rule made for each `$ref`. */
  references: Map<string, string>;
  /** The references entered since the last bracket. Meeting one again would be left recursion, which GBNF forbids. */
  entered: readonly string[];
}

/**
 * GBNF rules, to go with `JSON_RULES`, of which the one called `name` matches the objects that `schema` allows.
 * What a grammar cannot say (a pattern, say) is left open: the loop validates every call anyway.
 */
export function schemaRules(name: string, schema: JsonObject): string[] {
  const scope: Scope = { root: schema, name, rules: [], references: new Map(), entered: [] };
  const expression = expressionFor({ type: 'object', ...schema }, scope);
  return [`${name} ::= ${expression === 'value' ? 'object' : expression}`, ...scope.rules];
}

function expressionFor(schema: Json | undefined, scope: Scope): string {
  if (!isObject(schema)) return 'value';
  if (typeof schema.$ref === 'string') return reference(schema.$ref, scope);
  if (schema.const !== undefined) return literal(JSON.stringify(schema.const));
  if (isFilled(schema.enum)) return oneOf(schema.enum.map((value) => literal(JSON.stringify(value))));
  if (schema.properties === undefined) {
    const { anyOf, oneOf: exactlyOneOf, allOf, ...shared } = schema;
    const branches = anyOf ?? exactlyOneOf ?? (isFilled(allOf) && allOf.length === 1 ? allOf : undefined);
    if (isFilled(branches)) {
      return oneOf(branches.map((branch) => expressionFor(isObject(branch) ? { ...shared, ...branch } : {}, scope)));
    }
  }
  if (isFilled(schema.type)) return oneOf(schema.type.map((type) => expressionFor({ ...schema, type }, scope)));
  switch (schema.type ?? (schema.properties === undefined ? undefined : 'object')) {
    case 'object':
      return objectExpression(schema, { ...scope, entered: [] });
    case 'array':
      return arrayExpression(schema, { ...scope, entered: [] });
    case 'string':
      return `"\\"" char${repeat(count(schema.minLength) ?? 0, count(schema.maxLength))} "\\""`;
    case 'integer':
      return integerExpression(schema);
    case 'number':
      return numberExpression(schema);
    case 'boolean':
      return 'boolean';
    case 'null':
      return '"null"';
    default:
      return 'value';
  }
}

const isFilled = (value: Json | undefined): value is Json[] => Array.isArray(value) && value.length > 0;

function count(value: Json | undefined): number | undefined {
  return typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= MAX_COUNT ? value : undefined;
}

const repeat = (min: number, max: number | undefined) => `{${min},${max === undefined ? '' : Math.max(min, max)}}`;

/** Names an expression. The name exists before `build` runs, so a rule can refer to itself. */
function addRule(scope: Scope, build: (name: string) => string): string {
  const index = scope.rules.push('') - 1;
  const name = `${scope.name}-${index}`;
  scope.rules[index] = `${name} ::= ${build(name)}`;
  return name;
}

function reference(pointer: string, scope: Scope): string {
  if (!/^#(\/|$)/.test(pointer) || scope.entered.includes(pointer)) return 'value';
  return (
    scope.references.get(pointer) ??
    addRule(scope, (name) => {
      scope.references.set(pointer, name);
      let target: Json | undefined = scope.root;
      for (const key of pointer.split('/').slice(1)) {
        target = isObject(target) ? target[key.replaceAll('~1', '/').replaceAll('~0', '~')] : undefined;
      }
      return expressionFor(target, { ...scope, entered: [...scope.entered, pointer] });
    })
  );
}

/** The required properties in order, then any of the optional ones in order. */
function objectExpression(schema: JsonObject, scope: Scope): string {
  const properties = isObject(schema.properties) ? schema.properties : {};
  const required = isFilled(schema.required) ? schema.required.filter((key) => typeof key === 'string') : [];
  const keys = [...new Set([...Object.keys(properties), ...required])].filter((key) => properties[key] !== false);
  if (keys.length === 0) {
    const values = schema.additionalProperties;
    if (values === false || (values === undefined && schema.properties !== undefined)) return '"{}"';
    const entry = addRule(scope, () => `string ": " ${expressionFor(values, scope)}`);
    return `"{" (${entry} (", " ${entry})*)? "}"`;
  }
  const member = (key: string) =>
    addRule(scope, () => `${literal(`${JSON.stringify(key)}: `)} ${expressionFor(properties[key], scope)}`);
  const musts = keys.filter((key) => required.includes(key)).map(member);
  const mays = keys.filter((key) => !required.includes(key)).map(member);
  const followedBy = (first: string, rest: string[]) => [first, ...rest.map((name) => `(", " ${name})?`)].join(' ');
  if (musts.length > 0) return `"{" ${followedBy(musts.join(' ", " '), mays)} "}"`;
  // Any of them may be the first, which has no comma before it.
  const some = addRule(scope, () => mays.map((first, index) => followedBy(first, mays.slice(index + 1))).join(' | '));
  return `"{" ${some}? "}"`;
}

function arrayExpression(schema: JsonObject, scope: Scope): string {
  const tuple = schema.prefixItems ?? schema.items;
  if (isFilled(tuple)) return `"[" ${tuple.map((item) => expressionFor(item, scope)).join(' ", " ')} "]"`;
  const min = count(schema.minItems) ?? 0;
  const max = count(schema.maxItems);
  if (max === 0) return '"[]"';
  const item = addRule(scope, () => expressionFor(schema.items, scope));
  const items = `(${item} (", " ${item})${repeat(Math.max(min - 1, 0), max && max - 1)})`;
  return `"[" ${items}${min === 0 ? '?' : ''} "]"`;
}

const bound = (value: Json | undefined, otherwise: number) => (typeof value === 'number' ? value : otherwise);

function numberExpression(schema: JsonObject): string {
  if (bound(schema.exclusiveMinimum, -1) >= 0 || bound(schema.minimum, -1) > 0) {
    return '(positive fraction? | "0." "0"{0,6} positive)';
  }
  return schema.minimum === 0 ? '("0" | positive) fraction?' : 'number';
}

const LARGEST = 10 ** 15 - 1;

function integerExpression(schema: JsonObject): string {
  const above = Math.floor(bound(schema.exclusiveMinimum, -Infinity)) + 1;
  const below = Math.ceil(bound(schema.exclusiveMaximum, Infinity)) - 1;
  const min = Math.max(Math.ceil(bound(schema.minimum, -LARGEST)), above, -LARGEST);
  const max = Math.min(Math.floor(bound(schema.maximum, LARGEST)), below, LARGEST);
  if (min > max || (min === -LARGEST && max === LARGEST)) return 'integer';
  const negative = min < 0 ? [`"-" ${oneOf(digitPatterns(Math.max(1, -max), -min))}`] : [];
  return oneOf([...negative, ...(max >= 0 ? digitPatterns(Math.max(0, min), max) : [])]);
}

/** Covers a range with blocks that share their leading digits: 8 to 120 is [8-9], [1-9]x, 1[0-1]x and 120. */
function digitPatterns(min: number, max: number): string[] {
  const patterns: string[] = [];
  for (let from = min; from <= max; ) {
    let free = 0;
    while (from > 0 && from % 10 ** (free + 1) === 0 && from + 10 ** (free + 1) - 1 <= max) free++;
    const step = 10 ** free;
    const first = (from / step) % 10;
    const last = Math.min(9, first + Math.floor((max - from + 1) / step) - 1);
    const lead = String(from).slice(0, -free - 1);
    patterns.push(`${lead && `"${lead}" `}[${first}-${last}]${free > 0 ? ` [0-9]{${free}}` : ''}`);
    from += (last - first + 1) * step;
  }
  return patterns;
}
