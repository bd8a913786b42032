/**
 * A request's bytes, in pieces of whole characters. A long conversation is megabytes at every step, so the pieces
 * that a request shares with the one before are the same objects, and nobody need encode, compare or hash them again.
 */
export type Body = readonly Uint8Array[];

export const bodyOf = (text: string): Body => [new TextEncoder().encode(text)];
export const sizeOfBody = (body: Body) => body.reduce((size, piece) => size + piece.length, 0);

export function textOfBody(body: Body): string {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  return body.map((piece) => decoder.decode(piece)).join('');
}
