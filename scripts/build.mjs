// Builds the command, the library and its types into dist/. `--schemas` also rewrites schemas/.
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { saveBytecode } from './save-bytecode.mjs';

process.chdir(join(import.meta.dirname, '..'));
rmSync('dist', { recursive: true, force: true });

const common = { bundle: true, platform: 'node', target: 'node20.20', logLevel: 'warning', metafile: true };
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
/** Small, or needed at launch. The other dependencies load from node_modules when first used. */
const INLINED = ['zod', 'jsonc-parser', 'eventsource-parser', 'diff', 'image-meta', 'unbash', 'ignore'];

// The command is one script, since loading modules one by one is slow. src/apps/cli/launcher.ts runs it.
const command = await build({
  ...common,
  entryPoints: ['src/apps/cli/main.ts'],
  format: 'cjs',
  write: false,
  mainFields: ['module', 'main'],
  external: Object.keys(dependencies).filter((name) => !INLINED.includes(name)),
  banner: { js: '(function (require, importModule, __filename) {"use strict";' },
  footer: { js: '})' },
  define: { 'import.meta.url': '__filename' },
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
});
await build({
  ...common,
  entryPoints: ['src/apps/cli/launcher.ts'],
  outfile: 'dist/pawl.js',
  format: 'cjs',
  banner: { js: '#!/usr/bin/env node' },
});
// It runs inside the sandbox, as a program of its own.
await build({
  ...common,
  entryPoints: ['src/environments/sandbox/helper/main.ts'],
  outfile: 'dist/sandbox-helper.js',
  format: 'cjs',
});
chmodSync('dist/pawl.js', 0o755);
writeFileSync('dist/command.js', command.outputFiles[0].text.replace(/\bimport\(/g, 'importModule('));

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
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', `command.js includes these packages.\n\n${notices.join('\n')}`);

await saveBytecode();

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
