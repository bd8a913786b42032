import type { Node } from 'web-tree-sitter';
import type { Fault } from './fault.ts';

/** The first error in a tree. The text before `soundUpTo` is known to be the start of a valid file. */
export function treeFault(root: Node, soundUpTo: number): Fault | undefined {
  if (!root.hasError) return undefined;
  let node = root;
  for (;;) {
    const faulty = node.children.filter((child) => child.hasError);
    const next = faulty.find((child) => child.endIndex >= soundUpTo) ?? (node.isError ? undefined : faulty[0]);
    if (!next) break;
    node = next;
  }
  if (node.isMissing) return { at: node.startIndex, message: `missing ${node.isNamed ? node.type : `"${node.type}"`}` };
  // An error's node also holds the sound code that the parser gave up with it, which can be most of the file.
  const at = Math.max(node.startIndex, Math.min(soundUpTo, node.endIndex));
  const isShort = node.isError && node.startPosition.row === node.endPosition.row;
  if (isShort) return { at, message: 'unexpected or incomplete code' };
  return { at, message: 'cannot parse from here on; look for a bracket, quote or block that is not closed' };
}
