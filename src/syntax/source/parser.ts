import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cachedDataVersionTag, setFlagsFromString } from 'node:v8';
import { gunzipSync } from 'node:zlib';
import type { Node, Parser } from 'web-tree-sitter';
import { MIB } from '../../core/format.ts';
import type { Grammar } from './languages.ts';

export const MAX_SOURCE_CHARS = MIB;
/** Recovery from errors can be very slow, and parsing holds up all else. */
export const MAX_PARSE_MS = 2000;

/** Node's types leave it out. */
declare const WebAssembly: { Module: new (bytes: Uint8Array) => never };

let library: Promise<typeof import('web-tree-sitter')> | undefined;
const parsers = new Map<Grammar, Parser>();

/**
 * Gives what `use` makes of the text's tree, which is freed afterwards. Undefined where the text is too large or too
 * slow to parse, or the parser fails: nothing that Pawl does depends on it.
 */
export async function withTree<T>(grammar: Grammar, text: string, use: (root: Node) => T): Promise<T | undefined> {
  if (text.length > MAX_SOURCE_CHARS) return undefined;
  try {
    library ??= loadLibrary();
    const { Language, Parser } = await library;
    const tree = withoutOptimiser(() => {
      const load = () => Language.loadSync(new WebAssembly.Module(readGrammar(grammar)));
      const parser = parsers.get(grammar) ?? new Parser().setLanguage(load());
      parsers.set(grammar, parser);
      // After a parse that was given up, it would go on with the old text.
      parser.reset();
      const deadline = performance.now() + MAX_PARSE_MS;
      return parser.parse(text, null, { progressCallback: () => performance.now() > deadline });
    });
    try {
      return tree ? use(tree.rootNode) : undefined;
    } finally {
      tree?.delete();
    }
  } catch {
    return undefined;
  }
}

async function loadLibrary() {
  const loaded = await import('web-tree-sitter');
  await loaded.Parser.init({ printErr: () => {} });
  return loaded;
}

function readGrammar(grammar: Grammar): Uint8Array {
  // In the command's bundle this is a path already.
  const here = dirname(import.meta.url.startsWith('file:') ? fileURLToPath(import.meta.url) : import.meta.url);
  const places = ['.', '..', '../../../dist'].map((folder) => join(here, folder, 'grammars', `${grammar}.wasm.gz`));
  return gunzipSync(readFileSync(places.find(existsSync) ?? ''));
}

/**
 * V8 would spend a second and 40 MB optimising a grammar's one huge function, and hold up the exit for it. The flags
 * are the whole process's, so they are off only during `work`, which is synchronous, and then put back as they were.
 */
function withoutOptimiser<T>(work: () => T): T {
  const turnedOff = ['wasm-dynamic-tiering', 'wasm-tier-up'].filter((flag) => {
    // Flags cannot be read, but this tag is a hash of them.
    const tag = cachedDataVersionTag();
    setFlagsFromString(`--no-${flag}`);
    return cachedDataVersionTag() !== tag;
  });
  try {
    return work();
  } finally {
    for (const flag of turnedOff) setFlagsFromString(`--${flag}`);
  }
}
