import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { isObject, parseJson } from '../../core/json.ts';

export const RUNTIME_PACKAGE = 'node-llama-cpp';
/** Exact, because `llama-types.ts` describes this version and no other. */
export const RUNTIME_VERSION = '3.21.1';
/** Roughly, on disk, with the CPU binary. */
export const RUNTIME_BYTES = 85e6;

/** The platform is in the name because a home folder can be shared between machines. */
export function runtimeFolder(dataDir: string): string {
  return join(dataDir, 'runtime', `${RUNTIME_PACKAGE}-${RUNTIME_VERSION}-${process.platform}-${process.arch}`);
}

/** The runtime's package folder: the optional peer beside Pawl, or else the copy that Pawl installed. */
export function findRuntime(dataDir: string): string | undefined {
  const own = join(runtimeFolder(dataDir), 'node_modules', RUNTIME_PACKAGE);
  return [peerFolder(), own].find((folder) => folder !== undefined && versionIn(folder) === RUNTIME_VERSION);
}

function peerFolder(): string | undefined {
  try {
    // It does not export its package.json, so climb from dist/index.js.
    return dirname(dirname(createRequire(import.meta.url).resolve(RUNTIME_PACKAGE)));
  } catch {
    return undefined;
  }
}

function versionIn(folder: string): unknown {
  try {
    const manifest = parseJson(readFileSync(join(folder, 'package.json'), 'utf8'));
    return isObject(manifest) ? manifest.version : undefined;
  } catch {
    return undefined;
  }
}
