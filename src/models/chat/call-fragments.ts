import { type JsonObject, parseJson } from '../../core/json.ts';
import type { ToolCall } from '../../core/messages.ts';
import { argumentsIn, isBlank, objectIn, stringIn } from '../fields.ts';

export interface PartialCall extends ToolCall {
  index?: number;
}

/** Adds a streamed fragment to the call it belongs to. Any of its index, id and name may be missing, late or repeated. */
export function addFragment(calls: PartialCall[], fragment: JsonObject): void {
  const { name, arguments: text } = objectIn(fragment.function);
  const piece: PartialCall = {
    index: typeof fragment.index === 'number' ? fragment.index : undefined,
    id: stringIn(fragment.id),
    name: stringIn(name),
    arguments: argumentsIn(text),
  };
  const call = calls.findLast(({ index, id }) =>
    piece.index === undefined ? !piece.id || id === piece.id : index === piece.index,
  );
  if (!call || startsAnother(piece, call)) {
    if (piece.id || piece.name || piece.arguments) calls.push(piece);
    return;
  }
  call.id ||= piece.id;
  call.name ||= piece.name;
  call.arguments += piece.arguments;
}

/** Some servers give every call the same index, or the same id. */
function startsAnother(piece: PartialCall, call: PartialCall): boolean {
  if (!piece.name || !call.name) return false;
  if (piece.name !== call.name || (piece.id && call.id && piece.id !== call.id)) return true;
  const isAnonymous = piece.index === undefined && !piece.id;
  return (isAnonymous || !isBlank(piece.arguments)) && parseJson(call.arguments) !== undefined;
}
