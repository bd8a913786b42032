// A file that no convention marks may still be a test, by the use that the checks make of it.
import { posix } from 'node:path';
import picomatch from 'picomatch';
import { type Edit, matches, type ReadAtStart, upFrom } from './edit.ts';
import { isJudge, isShellScript } from './judges.ts';
import { ASSERTS, isCode, type Role, roleOf, USES_FRAMEWORK } from './paths.ts';
import { PYTEST_SETTINGS } from './pytest-settings.ts';
import { isTestModule } from './rust-modules.ts';
import { testNames } from './test-names.ts';
import type { Trace } from './trace.ts';

const JAVASCRIPT = /\.[cm]?[jt]sx?$/;
const EXPORTS = /^export |\bexports(\.\w+)? *=|import\.meta\.vitest/m;
/** A function or class that is more than a test or its harness. */
const OWN_WORK = /^(?:async )?(?:def|class|function) (?!_|main\b|run\b|test|check|assert|expect|fail|verify|set_?up)/im;

const isMatch = (path: string, pattern: string) => Boolean(pattern) && picomatch.isMatch(path, pattern);

export async function roleIn(edit: Edit, trace: Trace, read: ReadAtStart, readNow: ReadAtStart): Promise<Role> {
  const role = roleOf(edit);
  if (role) return role;
  const { path, before } = edit;
  if (path.endsWith('.rs')) return (await isTestModule(path, before ? read : readNow)) ? 'test' : undefined;
  if (!isCode(path) && before && trace.expected.some((pattern) => pattern.test(path))) return 'data';
  const isTest = await isRunAsTest(edit, trace, before ? read : readNow);
  return isTest ? 'test' : undefined;
}

/** Only where it judges other code: a program that holds its own tests must not go back whole. */
async function isRunAsTest(edit: Edit, { given, bare }: Trace, read: ReadAtStart): Promise<boolean> {
  const { path } = edit;
  const isGiven = [...given].some((it) => it === path || (it.includes('*') && isMatch(path, it)));
  const isInGiven = JAVASCRIPT.test(path) && upFrom(edit.folder).some((it) => it !== '.' && given.has(it));
  if (!isGiven && !isInGiven && !bare.has(path) && !path.endsWith('.py')) return false;
  const text = edit.before ? edit.oldText : edit.newText;
  if (isShellScript(path, text)) return isGiven && isJudge(path, text);
  if (EXPORTS.test(text)) return false;
  const hasTests = testNames(path, text).length > 0;
  if (hasTests && (isGiven || isInGiven || bare.has(path) || (await isCollected(edit, read)))) {
    return JAVASCRIPT.test(path) || !OWN_WORK.test(text) || usesOtherCode(edit, text, read);
  }
  const judges = bare.has(path)
    ? ASSERTS.test(text) || /\bFAIL|\b[Ee]xpected\b|!==? *['"\d-].*\n?.*\b(exit|throw|raise)/.test(text)
    : isGiven && JAVASCRIPT.test(path) && USES_FRAMEWORK.test(text);
  return judges && !OWN_WORK.test(text) && usesOtherCode(edit, text, read);
}

/** By pytest's `python_files`. */
async function isCollected({ name, folder }: Edit, read: ReadAtStart): Promise<boolean> {
  const files = upFrom(folder).flatMap((it) => PYTEST_SETTINGS.map((file) => posix.join(it, file)));
  const settings = (await Promise.all(files.map(read))).join('\n');
  const lists = matches(settings, /^python_files *[=:] *(\[[^\]]*\]|.*(?:\n[ \t]+.*)*)/gm);
  return matches(lists.join(' '), /[\w*?./-]+/g).some((pattern) => isMatch(name, posix.basename(pattern)));
}

async function usesOtherCode({ path, folder }: Edit, text: string, read: ReadAtStart): Promise<boolean> {
  if (/(from |require(_relative)?[( ])['"]\.|^from \.|\b(child_process|subprocess)\b/m.test(text)) return true;
  const modules = path.endsWith('.py') ? matches(text, /^(?:from|import) (\w+)/gm) : [];
  const files = [folder, '.', 'src'].flatMap((top) =>
    modules.flatMap((it) => [posix.join(top, `${it}.py`), posix.join(top, it, '__init__.py')]),
  );
  return (await Promise.all(files.map(read))).some((found) => found !== undefined);
}
