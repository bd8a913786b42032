import { type Node, parseTree } from 'jsonc-parser';
import { parseJson } from '../core/json.ts';

interface Detail {
  items: number;
  keys: number;
  chars: number;
  depth: number;
}

/** From most to least. The first that fits is used. */
const DETAILS: Detail[] = [
  { items: 20, keys: 200, chars: 1000, depth: 12 },
  { items: 5, keys: 100, chars: 200, depth: 8 },
  { items: 3, keys: 40, chars: 100, depth: 6 },
  { items: 2, keys: 25, chars: 60, depth: 4 },
  { items: 2, keys: 15, chars: 40, depth: 2 },
  { items: 2, keys: 15, chars: 40, depth: 1 },
];

/**
 * A large JSON document as a smaller valid one of the same shape, which says what it leaves out.
 * Undefined where the text is not a JSON object or array, or cannot be made to fit.
 */
export function abbreviateJson(source: string, maxChars: number): string | undefined {
  if (!/^\s*[[{]/.test(source) || parseJson(source) === undefined) return undefined;
  const root = treeOf(source);
  if (!root) return undefined;
  for (const detail of DETAILS) {
    const short = render(root, source, detail, 0);
    if (short.length <= maxChars) return short;
  }
  return undefined;
}

/** A tree of positions, not of values: `JSON.parse` would round long ids. */
function treeOf(source: string): Node | undefined {
  try {
    return parseTree(source);
  } catch {
    // Nested too deeply for the stack.
    return undefined;
  }
}

function render(node: Node, source: string, detail: Detail, depth: number): string {
  const children = node.children ?? [];
  const show = (child: Node) => render(child, source, detail, depth + 1);
  switch (node.type) {
    case 'array': {
      if (depth >= detail.depth && children.length) return `["… ${children.length} items"]`;
      if (children.length <= detail.items + 1) return `[${children.map(show).join(', ')}]`;
      const [first, last] = [children.slice(0, detail.items - 1), children.slice(-1)];
      const gap = `"… ${children.length - detail.items} more of ${children.length} items"`;
      return `[${[...first.map(show), gap, ...last.map(show)].join(', ')}]`;
    }
    case 'object': {
      const shown = depth >= detail.depth ? [] : children.slice(0, detail.keys);
      const gap = shown.length < children.length ? [`"…": "${children.length - shown.length} more keys"`] : [];
      const members = shown.map((property) => (property.children ?? []).map(show).join(': '));
      return `{${[...members, ...gap].join(depth === 0 ? ',\n ' : ', ')}}`;
    }
    case 'string': {
      const value = String(node.value);
      if (value.length <= detail.chars) return JSON.stringify(value);
      return JSON.stringify(`${value.slice(0, detail.chars)}… (${value.length} characters)`);
    }
    default:
      return source.slice(node.offset, node.offset + node.length);
  }
}
