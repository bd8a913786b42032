// Finds a project's test command from the files that it keeps. Nothing is run to find out.
import { accessSync, constants, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { decodeDocument } from '../core/encoding.ts';
import { MIB } from '../core/format.ts';
import { isObject, parseJson } from '../core/json.ts';
import type { Check } from '../core/outcome.ts';
import { foldersDownTo } from '../workspace/list-files.ts';

interface Folder {
  names: string[];
  has(name: string): boolean;
  /** Empty where the file is missing or unreadable. */
  text(name: string): string;
  path: string;
}

const LOCK_FILES = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun', 'bun.lockb': 'bun' };
const PYTHON_TEST = /^test_.*\.py$|_test\.py$|^conftest\.py$/;

/** The checks of the nearest folder that has any, from the workspace up to the repository's root. */
export function detectChecks(workspace: string): Check[] {
  const folders = foldersDownTo(workspace).reverse().map(openFolder);
  for (const [index, folder] of folders.entries()) {
    const commands = commandsIn(folder, folders.slice(index));
    const up = relative(workspace, folder.path);
    if (commands.length)
      return commands.map((run) => ({ command: up ? `cd ${up} && ${run}` : run, source: 'detected' }));
  }
  return [];
}

function commandsIn(folder: Folder, ancestry: Folder[]): string[] {
  const found = [
    nodeTests(folder, ancestry),
    pythonTests(folder),
    folder.has('Cargo.toml') && 'cargo test',
    folder.has('go.mod') && 'go test ./...',
    folder.has('pom.xml') && `${launcher(folder, 'mvnw', 'mvn')} -B test`,
    folder.names.some((name) => /^(build|settings)\.gradle(\.kts)?$/.test(name)) &&
      `${launcher(folder, 'gradlew', 'gradle')} test`,
  ].filter((command) => typeof command === 'string');
  // A Makefile beside any of those mostly wraps it, and would run the same tests twice.
  return found.length ? found : makeTests(folder);
}

function nodeTests(folder: Folder, ancestry: Folder[]): string | undefined {
  const source = folder.text('package.json');
  if (!hasTestScript(source)) return undefined;
  const declared = /"packageManager"\s*:\s*"(npm|pnpm|yarn|bun)@/.exec(source)?.[1];
  const locked = Object.entries(LOCK_FILES).find(([name]) => ancestry.some((above) => above.has(name)))?.[1];
  const manager = declared ?? (folder.has('package-lock.json') ? 'npm' : locked) ?? 'npm';
  // `bun test` is Bun's own runner, not the script.
  return manager === 'bun' ? 'bun run test' : `${manager} test`;
}

function hasTestScript(source: string): boolean {
  const manifest = parseJson(source);
  // A manifest that does not parse may be the very thing to fix.
  if (!isObject(manifest)) return /"test"\s*:/.test(source);
  const script = isObject(manifest.scripts) ? manifest.scripts.test : undefined;
  return typeof script === 'string' && script.trim() !== '' && !script.includes('no test specified');
}

function pythonTests(folder: Folder): string | undefined {
  const testFolders = ['tests', 'test'].filter(folder.has).map((name) => openFolder(join(folder.path, name)));
  const isConfigured =
    folder.has('pytest.ini') ||
    ['pyproject.toml', 'setup.cfg', 'tox.ini'].some((name) => /^\s*\[(tool[.:])?pytest/m.test(folder.text(name)));
  const holdsTests = ({ names }: Folder) => names.some((name) => PYTHON_TEST.test(name));
  const holdsNestedTests = ({ names, path }: Folder) => names.some((name) => holdsTests(openFolder(join(path, name))));
  if (!isConfigured && ![folder, ...testFolders].some(holdsTests) && !testFolders.some(holdsNestedTests))
    return undefined;
  const virtual = ['.venv/bin/python', 'venv/bin/python'].find((python) => isExecutable(join(folder.path, python)));
  if (virtual) return `${virtual} -m pytest`;
  if (folder.has('uv.lock')) return 'uv run pytest';
  return folder.has('poetry.lock') ? 'poetry run pytest' : 'python3 -m pytest';
}

function makeTests(folder: Folder): string[] {
  const makefile = folder.text(['GNUmakefile', 'makefile', 'Makefile'].find(folder.has) ?? 'Makefile');
  const targets = [...makefile.matchAll(/^([^\s#:=][^\n#:=]*)::?(?![:=])/gm)].flatMap((rule) => rule[1]?.split(/\s+/));
  const target = ['test', 'check'].find((name) => targets.includes(name));
  return target ? [`make ${target}`] : [];
}

function launcher(folder: Folder, wrapper: string, installed: string): string {
  if (!folder.has(wrapper)) return installed;
  return isExecutable(join(folder.path, wrapper)) ? `./${wrapper}` : `sh ${wrapper}`;
}

function openFolder(path: string): Folder {
  const names = attempt(() => readdirSync(path)) ?? [];
  const has = (name: string) => names.includes(name);
  const read = (file: string) => {
    const stats = statSync(file);
    return stats.isFile() && stats.size <= MIB ? decodeDocument(readFileSync(file)) : undefined;
  };
  return { path, names, has, text: (name) => (has(name) && attempt(() => read(join(path, name)))) || '' };
}

const isExecutable = (path: string) => attempt(() => accessSync(path, constants.X_OK) ?? true) === true;

function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
