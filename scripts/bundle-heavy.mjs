// Libraries whose packages are many times the size of the code that runs. They ship as bundles in dist/vendor, which
// keeps the install small, and the command and the library both load them from there on first use.
import { build } from 'esbuild';

const BUNDLES = {
  '@agentclientprotocol/sdk': 'acp',
  '@mixmark-io/domino': 'domino',
  '@modelcontextprotocol/client': 'mcp',
  '@mozilla/readability': 'readability',
  linkedom: 'linkedom',
  'prom-client': 'prom-client',
  turndown: 'turndown',
};

/** `folder` is dist/vendor, as seen from the file that is being built. */
export const leaveOutHeavyLibraries = (folder) => ({
  name: 'heavy-libraries',
  setup(bundler) {
    bundler.onResolve({ filter: new RegExp(`^(${Object.keys(BUNDLES).join('|')})(/|$)`) }, ({ path, kind }) =>
      BUNDLES[path] && kind === 'dynamic-import'
        ? { path: `${folder}/${BUNDLES[path]}.mjs`, external: true }
        : { errors: [{ text: `Load ${path} by its main entry, with await import(): only that has a bundle.` }] },
    );
    bundler.onResolve({ filter: /\/telemetry\/traces\.ts$/ }, ({ importer }) =>
      importer.endsWith('/events/tracer.ts') ? { path: `${folder}/traces.mjs`, external: true } : undefined,
    );
  },
});

/** Gives the paths of all that went into them. */
export async function bundleHeavyLibraries(common) {
  const inputs = [];
  async function bundle(file, options) {
    const { metafile } = await build({
      ...common,
      outfile: `dist/vendor/${file}.mjs`,
      format: 'esm',
      external: ['zod', 'canvas', 'http-proxy-agent', 'https-proxy-agent'],
      banner: {
        js: "import { createRequire as requireAt } from 'node:module'; const require = requireAt(import.meta.url);",
      },
      minify: true,
      keepNames: true,
      lineLimit: 200,
      ...options,
    });
    inputs.push(...Object.keys(metafile.inputs));
  }
  for (const [name, file] of Object.entries(BUNDLES)) {
    // A CommonJS module's names are known only once it has run.
    const names = Object.keys(await import(name)).filter((key) => /^\w+$/.test(key));
    await bundle(file, { stdin: { contents: `export { ${names.join(', ')} } from '${name}';`, resolveDir: '.' } });
  }
  // OpenTelemetry's SDK is bundled with the code that uses it, which leaves most of it out.
  await bundle('traces', {
    entryPoints: ['src/extensions/telemetry/traces.ts'],
    mainFields: ['module', 'main'],
    conditions: ['module'],
  });
  return inputs;
}
