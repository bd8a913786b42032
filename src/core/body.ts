/**
 * A request's bytes, in pieces that never change. A long conversation is megabytes at every step, so the pieces
 * that a request shares with the one before are the same objects, and nobody need encode, compare or hash them again.
 */
export type Body = readonly Uint8Array[];

export const bodyOf = (text: string): Body => [Buffer.from(text)];
export const textOfBody = (body: Body) => Buffer.concat(body).toString();
export const sizeOfBody = (body: Body) => body.reduce((size, piece) => size + piece.length, 0);
