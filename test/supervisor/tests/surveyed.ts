import type { ChangedFile, FileVersion, Override } from '../../../src/core/versions.ts';
import { surveyTests } from '../../../src/supervisor/tests/survey.ts';

export type Tree = Record<string, string | FileVersion | undefined>;

const versionOf = (content: Tree[string]): FileVersion | undefined =>
  typeof content === 'string' ? { kind: 'file', mode: 0o644, bytes: Buffer.from(content) } : content;
const textOf = (version?: FileVersion) => version && Buffer.from(version.bytes).toString();
const laid = (overrides: Override[]) => Object.fromEntries(overrides.map((it) => [it.path, textOf(it.version)]));

/** Surveys `changed` laid over `start`, where `undefined` deletes a file. The answer is keyed by path. */
export async function surveyed(start: Tree, changed: Tree, check = 'npm test', ignored = /^$/) {
  const changes = Object.entries(changed).map(
    ([path, content]): ChangedFile => ({
      path,
      before: versionOf(start[path]),
      after: versionOf(content),
      isIgnored: ignored.test(path),
    }),
  );
  const { touched, added, codeAtStart, prebuilt } = await surveyTests(changes, [check], async (path) =>
    textOf(versionOf(start[path])),
  );
  const mayGoUnrun = touched.filter((it) => it.mayGoUnrun).map(({ path }) => path);
  return {
    why: Object.fromEntries(touched.map(({ path, why }) => [path, why])),
    originals: laid(touched.map(({ original }) => original)),
    added: Object.fromEntries(added.map(({ path, names }) => [path, names])),
    atStart: laid(codeAtStart),
    ...(prebuilt && { prebuilt }),
    ...(mayGoUnrun.length > 0 && { mayGoUnrun }),
  };
}
