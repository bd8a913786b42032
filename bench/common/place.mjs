// Where a benchmark works: a home and a project of its own, and an environment that takes only PATH from the user's.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

export const CHECKOUT = resolve(import.meta.dirname, '../..');
export const PAWL = join(CHECKOUT, 'dist/pawl.js');

export const MODEL = 'openai-compatible/scripted';
export const modelFlags = (url) => ['--model', MODEL, '--base-url', `${url}/v1`];

export const call = (name, input) => ({ name, arguments: input });

export function placeAt(folder) {
  const [home, cwd, tmp] = ['home', 'work', 'tmp'].map((name) => join(folder, name));
  for (const path of [home, cwd, tmp]) mkdirSync(path, { recursive: true });
  return { folder, home, cwd, tmp, env: { PATH: process.env.PATH, HOME: home } };
}

/** Gives `work` a new place, and removes it afterwards. It is not in /tmp, which may be in memory and syncs for free. */
export async function inNewPlace(work) {
  const folder = realpathSync(mkdtempSync('/var/tmp/pawl-bench-'));
  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  process.once('exit', remove);
  try {
    return await work(placeAt(folder));
  } finally {
    process.off('exit', remove);
    remove();
  }
}

/** `files` gives pairs of a relative path and its text. */
export function writeFiles(root, files) {
  for (const [path, text] of files) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}

export function git({ cwd, env }, ...args) {
  const settings = ['user.name=Bench', 'user.email=bench@example.invalid', 'gc.auto=0'].flatMap((it) => ['-c', it]);
  return execFileSync('git', [...settings, ...args], { cwd, env });
}

export function makeRepository(place, files) {
  writeFiles(place.cwd, files);
  git(place, 'init', '-q', '-b', 'main');
  // One pack, as after a clone. A file for each object would take far longer to write.
  git(place, '-c', 'core.bigFileThreshold=1', 'add', '-A');
  git(place, 'commit', '-qm', 'Start');
}
