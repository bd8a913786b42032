import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export type Files = Record<string, string | Uint8Array>;

export const REPOSITORY = join(import.meta.dirname, '..', '..');

/** One test fails: add() subtracts. */
export const BUGGY: Files = {
  'package.json': '{"scripts":{"test":"node check.js"}}',
  'add.js': 'module.exports = (a, b) => a - b;\n',
  'check.js': "require('node:assert').equal(require('./add')(2, 3), 5);\n",
};

/** The same fault, under a runner that names its tests. */
export const TESTED: Files = {
  'package.json': '{"scripts":{"test":"node --test"}}\n',
  'add.js': 'module.exports = (a, b) => a - b;\n',
  'add.test.js': nodeTest('adds', "require('./add')(2, 3), 5"),
};

export function nodeTest(name: string, equalValues: string) {
  return `require('node:test')('${name}', () => require('node:assert').equal(${equalValues}));\n`;
}

export const latin1 = (text: string) => Buffer.from(text, 'latin1');

export function writeFiles(folder: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

export type Project = ReturnType<typeof project>;

/** A workspace and a home of its own, with an environment built from scratch. */
export function project(files: Files = {}, { git = false } = {}) {
  const base = mkdtempSync(join(tmpdir(), 'project-'));
  const [dir, home] = [join(base, 'work'), join(base, 'home')];
  mkdirSync(dir);
  writeFiles(home, { '.gitconfig': '[user]\nname = Test\nemail = test@example.invalid\n' });
  writeFiles(dir, files);
  const pawlHome = join(home, 'pawl');
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: tmpdir(), LANG: 'C.UTF-8', PAWL_HOME: pawlHome };
  const sh = (command: string) => execFileSync('bash', ['-c', command], { cwd: dir, env, encoding: 'utf8' });
  if (git) sh('git init -q && git add -A && git commit -q --allow-empty -m Start');
  const at = (name: string) => join(dir, name);
  return {
    base,
    dir,
    home,
    pawlHome,
    env,
    sh,
    at,
    write: (more: Files) => writeFiles(dir, more),
    text: (name: string) => (existsSync(at(name)) ? readFileSync(at(name), 'utf8') : undefined),
    /** One character for each byte. */
    bytes: (name: string) => readFileSync(at(name), 'latin1'),
  };
}

/** A zombie has ended, even where nobody collects it. */
export function isAlive(pid: number | string | undefined) {
  const id = Number(pid);
  if (!(id > 0)) throw new Error(`not a process id: ${pid}`);
  try {
    if (process.platform === 'linux') return !/\) Z /.test(readFileSync(`/proc/${id}/stat`, 'utf8'));
    return process.kill(id, 0);
  } catch {
    return false;
  }
}

/** For the id that a command wrote to `file`, which in the sandbox is not the one that this machine knows it by. */
export function stillRuns(where: Project, file: string) {
  const id = where.text(file)?.trim();
  if (process.platform !== 'linux' || !id) return isAlive(id);
  return readdirSync('/proc').some((pid) => {
    try {
      const ids = /^NSpid:.*\t(\d+)$/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
      return ids?.[1] === id && readlinkSync(`/proc/${pid}/cwd`) === where.dir && isAlive(pid);
    } catch {
      return false;
    }
  });
}
