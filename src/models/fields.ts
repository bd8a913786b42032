// Servers leave fields out, null them and change their types. These read what is there and shrug at the rest.
import { isObject, type Json, type JsonObject } from '../core/json.ts';

/** For values that came out of `JSON.parse`. */
export const objectIn = (value: unknown): JsonObject => (isObject(value) ? (value as JsonObject) : {});

export const objectsIn = (value: unknown): JsonObject[] =>
  Array.isArray(value) ? value.filter(isObject).map(objectIn) : [];

export const stringIn = (value: unknown): string => (typeof value === 'string' ? value : '');

export const countIn = (value: unknown): number => (typeof value === 'number' && value > 0 ? value : 0);

/** A call's arguments as JSON text, whether they came as text or as an object. */
export const argumentsIn = (value: Json | undefined): string =>
  typeof value === 'string' ? value : value == null ? '' : JSON.stringify(value);

export const isBlank = (text: string): boolean => !/\S/.test(text);

/** `JSON.stringify`, but half of a surrogate pair becomes U+FFFD: strict parsers refuse the whole body for one. */
export function wellFormedJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (match) => (match === '\\\\' ? match : '\ufffd'));
}
