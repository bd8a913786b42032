// Builds the command, the library and its types into dist/. `--schemas` first rewrites schemas/ and the tools' definitions.
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { buildViewer } from './build-viewer.mjs';
import { bundleBeside, leaveBeside } from './bundle-beside.mjs';
import { bundleCodeThread } from './bundle-code-thread.mjs';
import { bundleHeavyLibraries, leaveOutHeavyLibraries } from './bundle-heavy.mjs';
import { copyGrammars } from './copy-grammars.mjs';
import { pruneTypes } from './prune-types.mjs';
import { saveBytecode } from './save-bytecode.mjs';

process.chdir(join(import.meta.dirname, '..'));
rmSync('dist', { recursive: true, force: true });

const common = { bundle: true, platform: 'node', target: 'node20.20', logLevel: 'warning', metafile: true };
const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
/** Small, or needed at launch. The other dependencies load from node_modules when first used. */
const INLINED = ['zod', 'jsonc-parser', 'eventsource-parser', 'diff', 'image-meta', 'ignore'];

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
  for (const [name, schema] of Object.entries(await publishedSchemas())) {
    writeFileSync(name, `${JSON.stringify(schema, null, 2)}\n`);
  }
}

// The command is one script, since loading modules one by one is slow. src/apps/cli/launcher.ts runs it.
async function buildScript(name, plugins = []) {
  const { outputFiles, metafile } = await build({
    ...common,
    entryPoints: ['src/apps/cli/main.ts'],
    format: 'cjs',
    write: false,
    mainFields: ['module', 'main'],
    external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !INLINED.includes(name)),
    banner: { js: '(function (require, importModule, __filename) {"use strict";' },
    footer: { js: '})' },
    define: { 'import.meta.url': '__filename' },
    plugins: [leaveBeside, leaveOutHeavyLibraries('./vendor'), ...plugins],
    minify: true,
    lineLimit: 200,
  });
  const script = outputFiles[0].text.replace(/\bimport\(/g, 'importModule(');
  // As ASCII, it is read without being decoded.
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(`dist/${name}.js`, script.replace(/[\u0080-\uffff]/g, escaped));
  return Object.keys(metafile.inputs);
}

/** Each 100 kB costs a launch most of a millisecond, so `pawl run` has a script without the other commands. */
const onlyRun = {
  name: 'only-run',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/commands\// }, ({ path, importer }) =>
      importer.includes('/apps/cli/') && path !== './commands/run.ts' ? { external: true } : undefined,
    );
    // jsonc-parser fills these tables as it loads. They are for its formatter, which only `pawl mcp` uses.
    bundler.onLoad({ filter: /jsonc-parser.*string-intern\.js$/ }, () => ({
      contents: 'export let cachedSpaces, cachedBreakLinesWithSpaces, supportedEols;',
    }));
  },
};
mkdirSync('dist');
const [commandInputs] = await Promise.all([buildScript('command'), buildScript('run', [onlyRun])]);
const libraryInputs = [
  ...(await bundleBeside(common)),
  ...(await bundleHeavyLibraries(common)),
  ...(await buildViewer()),
];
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
const threadInputs = await bundleCodeThread(common);
// A fleet's workers hand it to Temporal's own bundler.
await build({
  ...common,
  entryPoints: ['src/apps/fleet/workflow.ts'],
  outfile: 'dist/fleet-workflow.js',
  format: 'cjs',
  packages: 'external',
});
chmodSync('dist/pawl.js', 0o755);

await build({
  ...common,
  entryPoints: ['src/index.ts', 'src/testing/index.ts'],
  outdir: 'dist/lib',
  format: 'esm',
  splitting: true,
  plugins: [leaveOutHeavyLibraries('../vendor')],
  packages: 'external',
});

execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' });
pruneTypes('dist/types', ['index.d.ts', 'testing/index.d.ts']);

for (const [folder, type] of Object.entries({ dist: 'commonjs', 'dist/lib': 'module', 'dist/types': 'module' })) {
  writeFileSync(join(folder, 'package.json'), `{ "type": "${type}" }\n`);
}

// The innermost, since a package may bring its own version of another.
const bundled = [...commandInputs, ...libraryInputs, ...threadInputs].map(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0],
);
const notices = [...new Set(bundled.filter(Boolean))].sort().map((folder) => {
  const name = folder.split('node_modules/').at(-1);
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  // pi-tui is published without its licence file.
  return `===== ${name}\n\n${readFileSync(licence ? join(folder, licence) : `scripts/licences/${basename(name)}.txt`, 'utf8')}`;
});
writeFileSync(
  'dist/THIRD-PARTY-LICENSES.txt',
  `The scripts in this folder include these packages.\n\n${notices.join('\n')}`,
);

copyGrammars();
for (const name of ['run', 'command']) await saveBytecode(name);
