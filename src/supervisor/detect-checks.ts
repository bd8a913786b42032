// Finds a project's test command from the files that it keeps. Nothing is run to find out.
import { join, relative } from 'node:path';
import { isObject, parseJson } from '../core/json.ts';
import type { Check } from '../core/outcome.ts';
import { foldersDownTo } from '../workspace/project-root.ts';
import { type Ancestry, type Folder, findUp, isExecutable, openFolder } from './folder.ts';

const LOCK_FILES = {
  'package-lock.json': 'npm',
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
};
const PYTHON_PROJECT_FILES = ['pyproject.toml', 'setup.py', 'setup.cfg', 'requirements.txt', 'Pipfile'];
const OTHERS_CODE = /^(\.|node_modules$|site-packages$|v?env$|build$|dist$|vendor$)/;
/** The search for Python tests happens at every launch, so it has to end soon. */
const MAX_FOLDERS = 200;

/** The checks of the nearest folder that has any, from the workspace up to the repository's root. */
export function detectChecks(workspace: string): Check[] {
  const folders = foldersDownTo(workspace).reverse().map(openFolder);
  for (const [index, folder] of folders.entries()) {
    const commands = commandsIn([folder, ...folders.slice(index + 1)]);
    const up = relative(workspace, folder.path);
    if (commands.length)
      return commands.map((run) => ({ command: up ? `cd ${up} && ${run}` : run, source: 'detected' }));
  }
  return [];
}

function commandsIn(ancestry: Ancestry): string[] {
  const [folder] = ancestry;
  const make = makeTests(folder);
  // A test target is the project's own word, and counts for more than a guess from file names.
  const usesPytest = configuresPytest(folder) || (!make && holdsPythonTests(folder));
  const found = [
    hasTestScript(folder.text('package.json')) && nodeTests(ancestry),
    usesPytest && pytest(ancestry),
    // Where Cargo stops at the first failure, nothing tells the old ones from the new.
    folder.has('Cargo.toml') && 'cargo test --no-fail-fast',
    folder.has('go.mod') && 'go test ./...',
    folder.has('pom.xml') && `${launcher(ancestry, 'mvnw', 'mvn')} -B test`,
    folder.names.some((name) => /^(build|settings)\.gradle(\.kts)?$/.test(name)) &&
      `${launcher(ancestry, 'gradlew', 'gradle')} test`,
  ].filter((command) => typeof command === 'string');
  // A Makefile beside any of those mostly wraps it, and would run the same tests twice.
  return found.length || !make ? found : [make];
}

function hasTestScript(source: string): boolean {
  const manifest = parseJson(source);
  // A manifest that does not parse may be the very thing to fix.
  if (!isObject(manifest)) return /"test"\s*:/.test(source);
  const script = isObject(manifest.scripts) ? manifest.scripts.test : undefined;
  return typeof script === 'string' && script.trim() !== '' && !script.includes('no test specified');
}

function nodeTests(ancestry: Ancestry): string {
  const managerOf = (folder: Folder) =>
    /"packageManager"\s*:\s*"(npm|pnpm|yarn|bun)@/.exec(folder.text('package.json'))?.[1] ??
    Object.entries(LOCK_FILES).find(([name]) => folder.has(name))?.[1];
  const manager = ancestry.map(managerOf).find(Boolean) ?? 'npm';
  // `bun test` is Bun's own runner, not the script.
  return manager === 'bun' ? 'bun run test' : `${manager} test`;
}

const configuresPytest = (folder: Folder) =>
  folder.has('pytest.ini') ||
  ['pyproject.toml', 'setup.cfg', 'tox.ini'].some((name) => /^\s*\[(tool[.:])?pytest/m.test(folder.text(name)));

/** Anywhere in a Python project; in any other, only where tests are usually kept. */
function holdsPythonTests(top: Folder): boolean {
  const isPython = PYTHON_PROJECT_FILES.some(top.has);
  const folders = [top];
  for (const folder of folders) {
    const candidates = folder.names.filter((name) => /^test_.*\.py$|_test\.py$/.test(name));
    // pytest fails where it collects nothing, as it would from a script named load_test.py.
    if (candidates.some((name) => /^[ \t]*(async )?def test|^class Test/m.test(folder.text(name)))) return true;
    for (const name of folder.subfolders) {
      const isWorthALook = folder === top && !isPython ? /^tests?$/.test(name) : !OTHERS_CODE.test(name);
      if (isWorthALook && folders.length < MAX_FOLDERS) folders.push(openFolder(join(folder.path, name)));
    }
  }
  return false;
}

function pytest(ancestry: Ancestry): string {
  const pythons = ['.venv', 'venv'].flatMap((name) => findUp(ancestry, name) ?? []).map((venv) => `${venv}/bin/python`);
  const virtual = pythons.find((python) => isExecutable(ancestry[0], python));
  if (virtual) return `${virtual} -m pytest`;
  if (findUp(ancestry, 'uv.lock')) return 'uv run pytest';
  return findUp(ancestry, 'poetry.lock') ? 'poetry run pytest' : 'python3 -m pytest';
}

function makeTests(folder: Folder): string | undefined {
  const makefile = folder.text(['GNUmakefile', 'makefile', 'Makefile'].find(folder.has) ?? 'Makefile');
  const targets = [...makefile.matchAll(/^([^\s#:=][^\n#:=]*)::?(?![:=])/gm)].flatMap((rule) => rule[1]?.split(/\s+/));
  const target = ['test', 'check'].find((name) => targets.includes(name));
  return target && `make ${target}`;
}

function launcher(ancestry: Ancestry, wrapper: string, installed: string): string {
  const path = findUp(ancestry, wrapper);
  if (!path) return installed;
  if (!isExecutable(ancestry[0], path)) return `sh ${path}`;
  return path === wrapper ? `./${path}` : path;
}
