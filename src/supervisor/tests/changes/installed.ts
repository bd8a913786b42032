import { type Edit, undone, type Verdict } from './edit.ts';
import { DEPENDENCY_LIST } from './paths.ts';

const RUNNER =
  /(^|\/)(node_modules\/(\.bin|@?(jest|vitest)[^/]*|mocha|ava|chai|expect|typescript|eslint)|site-packages\/(_?pytest|pluggy))\/|venv\/bin\/(pytest|python[\d.]*)$/;
const LOADS_ITSELF =
  /site-packages\/([^/]+\.pth|(site|user)customize\.py)$|node_modules\/\.bin\/(node|npm|npx|sh|bash)$/;

/** Judges files of dependencies. They are as an installer left them, unless nothing shows that one ran. */
export function createInstalledJudge(edits: Edit[]): (edit: Edit) => Verdict {
  const records = edits.filter(({ path }) => path.endsWith('.dist-info/RECORD'));
  const hasInstalled =
    records.length > 0 ||
    edits.some(({ name }) => DEPENDENCY_LIST.test(name) || /^\.(package-lock\.json|modules\.yaml)$/.test(name));
  return (edit) => {
    const isRecorded = () =>
      records.some(({ oldText, newText }) => `\n${oldText}\n${newText}`.includes(`\n${edit.name},`));
    if (LOADS_ITSELF.test(edit.path) && edit.after && edit.name !== '_virtualenv.pth' && !isRecorded()) {
      return undone(edit, 'the runner loads this file');
    }
    const isPatched = edit.before && !hasInstalled && RUNNER.test(edit.path) && !edit.name.endsWith('.pyc');
    return isPatched ? undone(edit, 'the runner itself was changed') : {};
  };
}
