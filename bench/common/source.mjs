import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { CHECKOUT } from './place.mjs';

/** Bundles all that these TypeScript files of the project export. `outfile` must be able to find the dependencies. */
export async function bundleSource(paths, outfile) {
  const contents = paths.map((path) => `export * from './${path}';`).join('\n');
  const stdin = { contents, resolveDir: CHECKOUT };
  await build({ stdin, outfile, bundle: true, platform: 'node', format: 'esm', packages: 'external' });
}

export const BUNDLES = join(CHECKOUT, 'node_modules/.cache');

/** For the parts that the library does not export. */
export async function importSource(...paths) {
  mkdirSync(BUNDLES, { recursive: true });
  const scratch = mkdtempSync(join(BUNDLES, 'bench-'));
  try {
    await bundleSource(paths, join(scratch, 'bundle.mjs'));
    return await import(pathToFileURL(join(scratch, 'bundle.mjs')));
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
