// A Rust file counts only while a `mod` declares it, so its tests can be lost without a change to any of them.
import { posix } from 'node:path';
import { asItIs, type Edit, matches, type ReadAtStart, type Verdict } from './edit.ts';
import { codeOf, testCode } from './rust.ts';
import { testNames } from './test-names.ts';

const DECLARATION = /((?:#\[[^\]\n]*\]\s*){0,9})(?:pub(?:\([^)\n]*\))? +)?\bmod (\w+) *;/g;
const MAX_DEPTH = 8;

/** The folder of a file's submodules, which `a.rs` and `a/mod.rs` share. */
export const moduleFolder = (path: string) =>
  /(^|\/)(lib|main|mod)\.rs$/.test(path) ? posix.dirname(path) : path.replace(/\.rs$/, '');

function declared(path: string, text: string) {
  return Array.from(codeOf(text).matchAll(DECLARATION), ([, attributes = '', name = '']) => ({
    module: posix.join(moduleFolder(path), name),
    condition: matches(attributes, /#\[(?:cfg\(|path).*?\]/g).join(),
  }));
}

/** Whether the file stands behind a `#[cfg(test)] mod name;`, or below one that does. */
export async function isTestModule(path: string, read: ReadAtStart): Promise<boolean> {
  const module = moduleFolder(path);
  const folder = posix.dirname(module);
  if (module === '.' || /(^|\/)(lib|main)\.rs$/.test(path)) return false;
  for (const parent of [...['lib', 'main', 'mod'].map((name) => posix.join(folder, `${name}.rs`)), `${folder}.rs`]) {
    const text = await read(parent);
    const declares = (code = '') => declared(parent, code).some((it) => it.module === module);
    if (!text || !declares(text)) continue;
    return declares(testCode(text).join('\n')) || isTestModule(parent, read);
  }
  return false;
}

async function hasTests(module: string, read: ReadAtStart, depth = 0): Promise<boolean> {
  for (const path of depth < MAX_DEPTH ? [`${module}.rs`, `${module}/mod.rs`] : []) {
    const text = (await read(path)) ?? '';
    if (testNames(path, text).length > 0) return true;
    for (const inner of declared(path, text)) if (await hasTests(inner.module, read, depth + 1)) return true;
  }
  return false;
}

/** Adds to a file's verdict where it stops declaring a module that is still there, and has tests. */
export async function withDroppedModules(
  edit: Edit,
  verdict: Verdict,
  edits: Edit[],
  readNow: ReadAtStart,
): Promise<Verdict> {
  const now = edits.flatMap(({ path, newText }) => (path.endsWith('.rs') ? declared(path, newText) : []));
  for (const { module, condition } of declared(edit.path, edit.oldText)) {
    const isKept = now.some((it) => it.module === module && [condition, ''].includes(it.condition));
    if (isKept || /\btest\b/.test(condition) || !(await hasTests(module, readNow))) continue;
    // Declared again, its tests would pass on code that nothing uses.
    const original = verdict.touched?.original ?? asItIs(edit);
    return { ...verdict, touched: { why: 'a module with tests is no longer declared', original, mayGoUnrun: true } };
  }
  return verdict;
}
