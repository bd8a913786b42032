// The text of the rules. What llama.cpp makes of them is in test/full/embedded-model.test.ts.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { JsonObject } from '../../../src/core/json.ts';
import { callsGrammar, LIST_CALLS, OBJECT_CALLS } from '../../../src/models/local/calls.ts';
import { literal, schemaRules } from '../../../src/models/local/schema-grammar.ts';
import { TOOLS } from './fixtures.ts';

/** The expression for a required property `x` of this schema. */
const expressionOf = (schema: JsonObject) =>
  schemaRules('t', { properties: { x: schema }, required: ['x'] })[1]?.replace(String.raw`t-0 ::= "\"x\": " `, '');

it('keeps optional properties optional', () => {
  const properties = { a: { type: 'boolean' }, b: { type: 'null' } };
  expect(schemaRules('t', { type: 'object', properties, required: ['b'] })).toEqual([
    't ::= "{" t-0 (", " t-1)? "}"',
    String.raw`t-0 ::= "\"b\": " "null"`,
    String.raw`t-1 ::= "\"a\": " boolean`,
  ]);
  expect(schemaRules('t', { type: 'object', properties })).toEqual(
    expect.arrayContaining(['t ::= "{" t-2? "}"', 't-2 ::= t-0 (", " t-1)? | t-1']),
  );
});

it('leaves open what it cannot express', () => {
  expect(expressionOf({ not: { type: 'string' } })).toBe('value');
  expect(expressionOf({ $ref: 'other.json#/x' })).toBe('value');
  expect(expressionOf({ type: 'string', pattern: '^a', maxLength: 100_000 })).toBe(String.raw`"\"" char{0,} "\""`);
});

it('allows exactly the integers in a range', () => {
  const whole = fc.integer({ min: -1500, max: 1500 });
  fc.assert(
    fc.property(whole, whole, (a, b) => {
      const [minimum, maximum] = [Math.min(a, b), Math.max(a, b)];
      // Without its quotes and spaces, this expression is a regular expression too.
      const pattern = new RegExp(`^${expressionOf({ type: 'integer', minimum, maximum })?.replace(/[" ]/g, '')}$`);
      const allowed = Array.from({ length: 4001 }, (_, index) => index - 2000).filter((n) => pattern.test(String(n)));
      expect([allowed[0], allowed.at(-1), allowed.length]).toEqual([minimum, maximum, maximum - minimum + 1]);
    }),
  );
});

it('defines every rule it uses, once, whatever the schema', () => {
  const keywords = ['type', 'properties', 'required', 'items', 'anyOf', 'allOf', 'enum', '$ref', 'minItems', 'x'];
  const { schema } = fc.letrec((again) => ({
    schema: fc.dictionary(fc.constantFrom(...keywords), again('value'), { maxKeys: 4 }),
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('object', 'array', 'string', 'integer', '#', '#/x', 'x', 'a"\\\n', 2, null, false),
      fc.array(again('value'), { maxLength: 3 }),
      again('schema'),
    ),
  }));
  fc.assert(
    fc.property(schema, fc.constantFrom(LIST_CALLS, OBJECT_CALLS), (parameters, format) => {
      const custom = { name: 'odd "name"', description: '', parameters: parameters as JsonObject };
      const rules = callsGrammar([...TOOLS, custom], format).split('\n');
      const defined = rules.map((rule) => rule.split(' ::= ')[0]);
      const used = rules.flatMap(
        (rule) => rule.replace(/"(\\.|[^"])*"|\[(\\.|[^\]])*\]/g, '').match(/[a-z][\w-]*/g) ?? [],
      );
      expect(new Set(defined).size).toBe(rules.length);
      expect(new Set(used)).toEqual(new Set(defined));
    }),
    { numRuns: 500 },
  );
});

it('escapes a literal', () => {
  expect(literal('a"\\\n')).toBe(String.raw`"a\"\\\n"`);
});
