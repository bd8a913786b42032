// Builds the command, the library and its types into dist/. `--schemas` also rewrites schemas/.
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

process.chdir(join(import.meta.dirname, '..'));
rmSync('dist', { recursive: true, force: true });

const common = { bundle: true, platform: 'node', target: 'node20.20', logLevel: 'warning', metafile: true };
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
/** Small, or needed at launch. The other dependencies load from node_modules when first used. */
const INLINED = ['zod', 'jsonc-parser', 'eventsource-parser', 'proxy-from-env', 'diff', 'image-meta'];

// One CommonJS file starts sooner than modules do: Node's module loader never loads, and built-ins load on use.
const command = await build({
  ...common,
  entryPoints: ['src/apps/cli/main.ts'],
  outfile: 'dist/pawl.js',
  format: 'cjs',
  mainFields: ['module', 'main'],
  external: Object.keys(dependencies).filter((name) => !INLINED.includes(name)),
  banner: { js: '#!/usr/bin/env node\n"use strict";' },
  define: { 'import.meta.url': '__filename' },
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
});
chmodSync('dist/pawl.js', 0o755);

await build({
  ...common,
  entryPoints: ['src/index.ts', 'src/testing/index.ts'],
  outdir: 'dist/lib',
  format: 'esm',
  splitting: true,
  packages: 'external',
});

execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' });

for (const [folder, type] of Object.entries({ dist: 'commonjs', 'dist/lib': 'module', 'dist/types': 'module' })) {
  writeFileSync(join(folder, 'package.json'), `{ "type": "${type}" }\n`);
}

const bundled = Object.keys(command.metafile.inputs).map(
  (path) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1],
);
const notices = [...new Set(bundled.filter(Boolean))].sort().map((name) => {
  const folder = join('node_modules', name);
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return `===== ${name}\n\n${readFileSync(join(folder, licence), 'utf8')}`;
});
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', `pawl.js includes these packages.\n\n${notices.join('\n')}`);

if (process.argv.includes('--schemas')) {
  const outfile = 'node_modules/.cache/published-schemas.mjs';
  await build({
    ...common,
    entryPoints: ['src/agent/published-schemas.ts'],
    outfile,
    format: 'esm',
    packages: 'external',
  });
  const { publishedSchemas } = await import(`../${outfile}`);
  for (const [name, schema] of Object.entries(publishedSchemas())) {
    writeFileSync(join('schemas', name), `${JSON.stringify(schema, null, 2)}\n`);
  }
}
