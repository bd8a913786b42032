// Setup files can have any name. The runner's settings say which they are.
import { posix } from 'node:path';
import { isObject, parseJson } from '../../../core/json.ts';
import { type Edit, matches, type ReadAtStart, upFrom } from './edit.ts';
import { PYTEST_SETTINGS } from './pytest-settings.ts';
import { inside, type Trace } from './trace.ts';

const ENDINGS = ['js', 'ts', 'mjs', 'cjs', 'mts'];
const SETTINGS = [
  ...['jest', 'vitest', 'vite', 'playwright', 'ava'].flatMap((runner) => ENDINGS.map((it) => `${runner}.config.${it}`)),
  ...['js', 'cjs', 'json', 'yml', 'yaml'].map((ending) => `.mocharc.${ending}`),
  ...['jest.config.json', 'package.json', 'phpunit.xml', 'phpunit.xml.dist', '.rspec'],
];
const PYTHON_SETTINGS = ['conftest.py', ...PYTEST_SETTINGS];
const KEYS = `setupFiles setupFilesAfterEnv globalSetup globalTeardown testEnvironment environment testRunner runner
  testSequencer testResultsProcessor reporters? snapshotSerializers snapshotResolver preset require file bootstrap`;
const SETTING = new RegExp(
  String.raw`\b(?:${KEYS.split(/\s+/).join('|')})['"]?(?: *[:=]\s{0,40}| )(\[[^\]]{0,2000}\]|(?:- .*\s*)+|[^,\n]*)`,
  'g',
);
const MAX_FOLDERS = 40;

export const withoutEnding = (path: string) => path.replace(/\.([cm]?[jt]sx?|py|rb)$/, '');

/** The files that the runner is told to load, without their endings. */
export async function namedBySettings(edits: Edit[], trace: Trace, read: ReadAtStart): Promise<Set<string>> {
  const named = new Set([...trace.loaded].map(withoutEnding));
  const near = (pattern: RegExp, names: string[]) => {
    const folders = edits.filter(({ name }) => pattern.test(name)).flatMap(({ folder }) => upFrom(folder));
    // Settings mostly stand near the top.
    const nearest = [...new Set(folders)].sort((a, b) => a.length - b.length).slice(0, MAX_FOLDERS);
    return nearest.flatMap((folder) => names.map((name) => posix.join(folder, name)));
  };
  const files = [...trace.loaded, ...near(/\.([cm]?[jt]sx?|rb|php)$/, SETTINGS), ...near(/\.py$/, PYTHON_SETTINGS)];
  for (const file of new Set(files.filter(Boolean))) {
    const text = await read(file);
    for (const word of text ? loadedBy(file, text) : []) {
      const path = inside(posix.dirname(file), word.replace('<rootDir>', '.'));
      if (path) named.add(withoutEnding(path));
    }
  }
  return named;
}

function loadedBy(file: string, text: string): string[] {
  if (PYTHON_SETTINGS.includes(posix.basename(file))) {
    const lists = matches(text, /^pytest_plugins *= *([[(][^\])]*|.*)/gm).flatMap((list) => matches(list, /[\w.]+/g));
    return [...lists, ...matches(text, /[\s"']-p["', ]+([\w.]+)/g)].map((module) => module.replaceAll('.', '/'));
  }
  // Elsewhere in a manifest, `require` names the product's own entry.
  const settings = file.endsWith('package.json') ? runnerKeys(text) : text;
  const values = matches(settings, SETTING).flatMap((value) => matches(value, /[\w<>@./-]+/g));
  const imports = file.includes('vite.config') ? [] : matches(settings, /(?:from |require\()['"](\.[^'"\n]*)/g);
  return [
    ...values.filter((word) => /[./]/.test(word)),
    ...imports.filter((path) => /shared|base|preset|jest|vitest/.test(path)),
  ];
}

function runnerKeys(manifest: string): string {
  const parsed = parseJson(manifest);
  return isObject(parsed) ? JSON.stringify([parsed.jest, parsed.mocha, parsed.ava]) : '';
}
