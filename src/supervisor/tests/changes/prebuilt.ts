// A check such as `node --test dist/` runs what was last built, whichever sources a trial puts in place.
import type { Edit, ReadAtStart } from './edit.ts';
import { isCode } from './paths.ts';
import type { Trace } from './trace.ts';

const OUTPUT_FOLDER = /^(?:(?!(?:src|tests?)\/)[^/]+\/)*?(?:dist|build|_build|out|target)(?=\/|$)/;
const BUILDER =
  /^(tsc|tsgo|tsup|esbuild|swc|babel|rollup|webpack|vite|g?make|just|cmake|ninja|meson|cargo|go|mvnw?|gradlew?|dotnet|javac|cc|gcc|clang|(g|c|clang)\+\+|cp|rsync)$/;

const doesBuild = ({ calls, scripts, run }: Trace) =>
  calls.some(({ name, args }) => BUILDER.test(name) && !args.includes('--noEmit')) ||
  [...scripts, ...run].some((name) => /(^|\/)(build|compile)\b[^/]*$/.test(name));

/** `edits` are the project's own files. */
export async function prebuiltFolder(edits: Edit[], trace: Trace, read: ReadAtStart): Promise<string | undefined> {
  if (doesBuild(trace) || !edits.some(({ path }) => isCode(path))) return undefined;
  for (const path of [...trace.run, ...trace.given]) {
    const folder = OUTPUT_FOLDER.exec(path)?.[0];
    // Files that snapshots hold go back like any others.
    if (!folder || edits.some((edit) => `${edit.path}/`.startsWith(`${folder}/`))) continue;
    if ((await read(path)) === undefined) return folder;
  }
  return undefined;
}
