// A user's workflow, from its file.
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { attempt, messageOf, usageError } from '../core/errors.ts';
import { statFile } from '../environments/local.ts';
import { sha256 } from '../journal/blobs.ts';
import type { Workflow } from './flow.ts';

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*['"](\.\.?\/[^'"\n]+)['"]/g;

/** The hash of each file that it imports by a relative path, as far as its text tells. */
export function withImports(path: string, found = new Map<string, string>()): Map<string, string> {
  const isFile = (file: string) => attempt(() => statFile(file))?.kind === 'file';
  if (found.size === 0 && !isFile(path)) throw usageError(`There is no workflow file ${path}. Check the path.`);
  const text = attempt(() => readFileSync(path, 'utf8')) ?? '';
  found.set(path, sha256(text));
  for (const [, named = ''] of text.matchAll(RELATIVE_IMPORT)) {
    const base = resolve(dirname(path), named);
    const endings = ['.ts', '.js', '.mjs', '/index.ts', '/index.js'];
    const file = [base, base.replace(/js$/, 'ts'), ...endings.map((ending) => base + ending)].find(isFile);
    if (file && !found.has(file)) withImports(file, found);
  }
  return found;
}

export async function importWorkflow(path: string): Promise<Workflow> {
  const [{ createJiti }, { graph }] = await Promise.all([import('jiti'), import('./graph.ts')]);
  // `pawl` need not be installed where the workflow is. Nothing is cached, so nothing is written into the project.
  const jiti = createJiti(path, { fsCache: false, moduleCache: false, virtualModules: { pawl: { graph } } });
  let exported: unknown;
  try {
    const source = readFileSync(path, 'utf8');
    exported = await jiti.evalModule(source, { filename: path, async: true, forceTranspile: true });
  } catch (error) {
    throw usageError(`Cannot load the workflow ${path}: ${messageOf(error).trim()}`);
  }
  const workflow = (exported as { default?: unknown } | null)?.default ?? exported;
  if (typeof workflow === 'function') return workflow as Workflow;
  throw usageError(`${path} has no workflow. It needs: export default async (flow, task) => { … }`);
}
