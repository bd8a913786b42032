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
  const call = ownerOf(piece, calls);
  if (call && repeats(piece, call)) return;
  if (call && extendsName(piece, call)) {
    call.name += piece.name;
  } else if (!call || startsAnother(piece, call)) {
    if (piece.id || piece.name || piece.arguments) calls.push(piece);
    return;
  }
  call.id ||= piece.id;
  call.name ||= piece.name;
  call.arguments += piece.arguments;
}

function ownerOf(piece: PartialCall, calls: PartialCall[]): PartialCall | undefined {
  if (piece.index !== undefined) return calls.findLast(({ index }) => index === piece.index);
  const last = calls.at(-1);
  if (!piece.id) return last;
  // An id that was not seen before may be a late one, or one of many, for a call that still lacks its arguments' end.
  const goesOn = !piece.name && piece.arguments && last?.name && parseJson(last.arguments) === undefined;
  return calls.findLast(({ id }) => id === piece.id) ?? (goesOn ? last : undefined);
}

/** A call that is sent again whole, after its fragments, must not run twice. */
function repeats(piece: PartialCall, call: PartialCall): boolean {
  const isSameCall = piece.index !== undefined && piece.id !== '' && piece.id === call.id && piece.name === call.name;
  return isSameCall && piece.arguments === call.arguments && parseJson(call.arguments) !== undefined;
}

/** A name may come in pieces too, but only before the arguments. */
function extendsName(piece: PartialCall, call: PartialCall): boolean {
  const isSameCall = piece.id ? piece.id === call.id : piece.index !== undefined;
  return isSameCall && piece.name !== call.name && call.arguments === '';
}

/** Some servers give every call the same index, or the same id. */
function startsAnother(piece: PartialCall, call: PartialCall): boolean {
  if (!piece.name || !call.name) return false;
  if (piece.name !== call.name || (piece.id && call.id && piece.id !== call.id)) return true;
  const isAnonymous = piece.index === undefined && !piece.id;
  return (isAnonymous || !isBlank(piece.arguments)) && parseJson(call.arguments) !== undefined;
}
