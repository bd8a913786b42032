// What a file is, by the conventions of each language.
import type { Edit } from './edit.ts';
import { testNames } from './test-names.ts';

export const SCRIPT = /\.([cm]?[jt]sx?|py|rb|php|pl|sh|bash)$/;
const CODE =
  /\.([cm]?[jt]sx?|py|rb|php|pl|sh|bash|bats|go|rs|java|kt|scala|groovy|[cf]s|vb|c|cc|cpp|cxx|h|hpp|swift|exs?)$/;
export const isCode = (path: string) => CODE.test(path);

const INSTALLED = /(^|\/)(node_modules|site-packages|dist-packages|\.?venv|\.tox|\.nox|\.yarn)\//;
/** A `vendor` folder that git tracks is the project's own, unless Go filled it. */
export const isInstalled = ({ path, isIgnored }: Edit) =>
  INSTALLED.test(path) ||
  (/(^|\/)vendor\//.test(path) && (isIgnored || (path.startsWith('vendor/') && /\.go$|modules\.txt$/.test(path))));

const CACHE =
  /(^|\/)(__pycache__|\.(\w+_cache|cache|gradle|hypothesis|nyc_output|turbo|git)|[^/]+\.egg-info)\/|\.pyc$|(^|\/)\.(coverage|DS_Store|eslintcache)$/;
const OUTPUT =
  /(^|\/)(dist|build|_build|out|target|obj|bin\/(Debug|Release)|coverage|htmlcov|\.next|tmp|test-results|TestResults|playwright-report|cmake-build[^/]*)\/|\.(o|a|so|class|log|out|exe|map|tsbuildinfo)$/;
/** Known even where there is no git to ignore it. */
const COMPILED =
  /(^|\/)(target\/(debug|release|(test-)?classes|surefire-reports|maven-status)|build\/(classes|test-results|reports|Testing)|CMakeFiles)\/|\.(o|class)$|(^|\/)(CTestTestfile|cmake_install)\.cmake$/;
/** How ELF and Mach-O files begin. */
const isProgram = ({ after }: Edit) =>
  /^(7f454c46|cffaedfe)/.test(Buffer.from(after?.bytes.subarray(0, 4) ?? []).toString('hex'));

export function isGenerated(edit: Edit): boolean {
  const { path, isIgnored } = edit;
  if (CACHE.test(path)) return true;
  if (DATA_FOLDER.test(path) || path.includes('/fixtures/'))
    return isIgnored && /(^|\/)(dist|build|target)\//.test(path);
  // A program in the place of a script was not built from it.
  return COMPILED.test(path) || (isIgnored && OUTPUT.test(path)) || (isProgram(edit) && !edit.oldText);
}

export const DEPENDENCY_LIST =
  /^(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb?|.*\.lock|go\.(work\.)?sum|.*requirements.*\.(txt|in)|Pipfile|Gemfile|.*\.gemspec|setup\.py|libs\.versions\.toml)$/;

const SURELY_TEST = /[.](test|spec|cy|e2e|e2e-spec|test-d)\.[cm]?[jt]sx?$|_test\.go$|_spec\.rb$|\.bats$|_test\.exs$/;
/** `ab_test.py` and `SpeedTest.java` may be the product, so their content decides. */
const MAYBE_TEST =
  /^tests?([-_.].*)?\.\w+$|[-_.](tests?|spec|unittest)\.\w+$|[a-z\d](Tests?|Spec|IT|TestCase)\.\w+$|^Test[A-Z]/;
const TEST_FOLDER =
  /(^|\/)(tests?|Tests?|__tests?__|e2e|cypress|(unit|integration|e2e|functional)[-_]tests?|test[-_](utils?|helpers?|support)|[\w.]+\.\w*Tests?|src\/(\w+Test|testFixtures|it))\//;
const SPEC_FOLDER =
  /(^|\/)specs?\/((.*\/)?(support|helpers?|fixtures|factories)\/|.*(\.rb|[sS]pec\.[jt]s|[hH]elper\.[jt]s)$)/;
const DATA_FOLDER = /(^|\/)(test[-_]?data|__fixtures__|__snapshots__|[^/]+-snapshots)\/|^fixtures\//;
const DATA_FILE =
  /(^|\/)(fixtures|goldens?|expected)\/|\.(snap|ambr)$|(^|[/._-])(expected([._-][^/]*)?|golden(\.\w+)?)$|\.approved\.\w+$/;
const HELPER =
  /helper|util|setup|fixture|mock|stub|factor|support|common|base|conftest|__init__|\.(java|kt|scala|groovy|rs)$/i;
export const ASSERTS =
  /\bassert|\bexpect\(|\b(unittest|pytest|vitest|jest|chai|node:test)\b|\b(ASSERT|EXPECT|REQUIRE|CHECK)\w*\(/;

export const USES_FRAMEWORK =
  /(from |require\()['"](vitest|chai|sinon|(node:)?(test|assert)|@(jest|testing-library|playwright))\b|^(import|from) (pytest|unittest)\b|^[ \t]*(assert\b|expect\()/m;

const NOTICE = /(^|\/)(readme|changelog|changes|history|news)(\.(md|rst|txt))?$/i;
const MANUAL_PAGE = /(^|\/)docs?\/.*\.(md|rst|adoc)$/i;
/** Projects ask for these to be kept up from any folder, and they decide nothing about what a check runs. */
export const isProse = (path: string) =>
  NOTICE.test(path) ||
  (MANUAL_PAGE.test(path) && ![TEST_FOLDER, DATA_FOLDER, DATA_FILE].some((kind) => kind.test(path)));

/** `support` is code that tests use, and `data` is what they read. */
export type Role = 'test' | 'support' | 'data' | undefined;

export function roleOf(edit: Edit): Role {
  const { path, name } = edit;
  if (/(^|\/)src\/main\//.test(path) && /\.(java|kt|scala|groovy)$/.test(name)) return undefined;
  if (DATA_FOLDER.test(path) || (DATA_FILE.test(path) && !isCode(path))) return 'data';
  if (SURELY_TEST.test(name)) return 'test';
  const folder = TEST_FOLDER.exec(path) ?? SPEC_FOLDER.exec(path);
  if (!isCode(path)) return (folder && !/^readme/i.test(name)) || name.endsWith('.feature') ? 'data' : undefined;
  if (!folder && !MAYBE_TEST.test(name)) return /^test/i.test(name) ? roleByPrefix(edit) : undefined;
  if (folder && /(^|\/)fixtures\//.test(path.slice(folder.index))) return 'data';
  // What the file was counts, so that emptying a test does not turn it into code.
  const text = edit.before ? edit.oldText : edit.newText;
  const isInline = name.endsWith('.rs') && !folder && !/^(.*_)?tests?\.rs$/.test(name);
  if (isInline || (name.endsWith('.go') && !folder)) return undefined;
  if (testNames(path, text).length > 0) return 'test';
  // A product can have a module about tests.
  const isInSource =
    /(^|\/)(src|lib|app)\/./.test(path.slice(0, folder ? folder.index + 2 : undefined)) && !path.includes('__test');
  if (MAYBE_TEST.test(name) && ((isInSource ? USES_FRAMEWORK : ASSERTS).test(text) || /^tests?\.\w+$/.test(name)))
    return 'test';
  if (!folder) return /^test[-_.]?(helper|util|setup)/i.test(name) ? 'support' : undefined;
  return !isInSource || HELPER.test(path.slice(folder.index)) || USES_FRAMEWORK.test(text) ? 'support' : undefined;
}

/** `testcalc.py` is unittest's pattern, and `testutils.py` at the top is no part of a package. */
function roleByPrefix({ path, before, oldText, newText }: Edit): Role {
  const text = before ? oldText : newText;
  if (path.endsWith('.py') && /TestCase\b/.test(text) && testNames(path, text).length > 0) return 'test';
  return /^test(ing)?[-_]?(helper|util|support|lib)\w*\.\w+$/i.test(path) && ASSERTS.test(text) ? 'support' : undefined;
}

/** Files that a runner finds by their name, and that are about nothing but how tests run. */
const RUNNER_FILES = [
  /^(jest|vitest|ava|playwright|cypress|karma|wdio|nyc|c8)([.-][\w-]+)*\.(config|conf|workspace|projects|setup|preset)(\.[\w-]+)*\.\w+$/,
  /^(\.mocharc(\.\w+)?|mocha\.opts|\.taprc|\.nycrc(\.\w+)?|\.c8rc(\.json)?|jasmine\.json|node\.config\.json|\.env\.test(\.local)?|setupTests\.\w+)$/,
  /^(\.?pytest\.(ini|toml)|conftest\.py|noxfile\.py|tox\.toml|\.coveragerc|(site|user)customize\.py|.*\.pth)$/,
  /^(\.?nextest\.toml|CTest(Custom|Config)\.cmake|junit-platform\.properties|testng\.xml|(mvnw|gradlew)(\.cmd|\.bat)?)$/,
  /^(\.rspec(-local)?|(spec|rails|test)_helper\.rb|phpunit(\.dist)?\.xml(\.dist)?|.*\.runsettings|xunit\.runner\.json)$/,
];
const RUNNER_PATHS = /(^|\/)(__mocks__|\.mvn|gradle\/wrapper|(site|user)customize)\/|(^|\/)\.cargo\/config(\.toml)?$/;
/** A `.pth` is also what PyTorch calls its weights. */
export const isRunnerFile = (edit: Edit) =>
  RUNNER_PATHS.test(edit.path) ||
  (RUNNER_FILES.some((pattern) => pattern.test(edit.name)) &&
    (!edit.name.endsWith('.pth') || Boolean(edit.oldText || edit.newText)));

/** Python looks in the current folder before it looks for the real one. The first group is that folder. */
export const SHADOWS_RUNNER =
  /^(|.*\/)(?:_?pytest|unittest|pluggy|doctest|tox|nose2?|coverage|mypy|ruff|flake8)(?:\.py|\/__(?:init|main)__\.py)$/;

/** For each linter or type checker, the files of its settings. They count only where a check runs it. */
export const LINTER_FILES: Record<string, RegExp> = {
  eslint: /^(eslint\.config\.\w+|\.eslintrc(\.\w+)?|\.eslintignore|eslint-suppressions\.json)$/,
  biome: /^\.?biome\.jsonc?$/,
  oxlint: /^\.oxlintrc\.json$/,
  prettier: /^(\.prettierrc(\.\w+)?|prettier\.config\.\w+|\.prettierignore)$/,
  stylelint: /^(\.stylelint(rc.*|ignore)|stylelint\.config\.\w+)$/,
  ruff: /^\.?ruff\.toml$/,
  mypy: /^\.?mypy\.ini$/,
  pyright: /^pyrightconfig\.json$/,
  flake8: /^\.flake8$/,
  pylint: /^\.?pylintrc$/,
  black: /^\.black$/,
  isort: /^\.isort\.cfg$/,
  'golangci-lint': /^\.golangci\.\w+$/,
  clippy: /^\.?clippy\.toml$/,
  fmt: /^\.?rustfmt\.toml$/,
  rubocop: /^\.rubocop(_todo)?\.yml$/,
  phpstan: /^phpstan.*\.neon(\.dist)?$/,
  shellcheck: /^\.shellcheckrc$/,
  'pre-commit': /^\.pre-commit-config\.yaml$/,
};
