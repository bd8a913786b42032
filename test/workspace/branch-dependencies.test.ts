// Real tools, in the real sandbox, with the branch as the only place to write.
import { spawnSync } from 'node:child_process';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createWorktree } from '../../src/workspace/worktree/worktree.ts';
import { onEachBackEnd, sandboxed } from '../environments/sandbox/support.ts';
import { branchOf } from './branch-support.ts';
import { type Workspace, workspace } from './support.ts';

const MANAGERS = { RUSTUP_HOME: join(userInfo().homedir, '.rustup'), PYENV_ROOT: join(userInfo().homedir, '.pyenv') };
const has = (program: string) => spawnSync('sh', ['-c', 'command -v "$0"', program]).status === 0;

const MONOREPO = {
  '.gitignore': 'node_modules\ndist\n',
  'app/package.json': '{}',
  'app/index.js': "module.exports = 'app';",
  'lib/package.json': '{"main":"dist/index.js"}',
  'lib/dist/index.js': "module.exports = require('own');",
  'lib/node_modules/own/index.js': "module.exports = 'built';",
  'node_modules/tool/cli.js': "#!/usr/bin/env node\nconsole.log(...['app', 'absolute', 'lib', 'near'].map(require));",
  '../near/index.js': "module.exports = 'near';",
};
const INSTALL = `cd node_modules; mkdir .bin; chmod +x tool/cli.js; ln -s ../tool/cli.js .bin/tool
  ln -s ../app ../lib ../../near .; ln -s $OLDPWD/app absolute`;

/** As pip leaves an editable install: a launcher, and a module that maps the package to its folder. */
function pythonProject(venv: string, ignoring: string): Workspace {
  const w = workspace({ 'src/app/__init__.py': 'value = 41\n', '.gitignore': '__pycache__\n' }, { git: true });
  Object.assign(w.env, MANAGERS);
  w.sh(`python3 -m venv --without-pip ${venv}; rm -f ${venv}/.gitignore; ${ignoring}; cd ${venv}
    printf '#!%s\\nimport app; print(app.value)\\n' $PWD/bin/python > bin/show; chmod +x bin/show; cd lib/*/site-packages
    echo "MAPPING = {'app': '${w.at('src/app')}'}; import sys; sys.path.append(MAPPING['app'][:-4])" > __editable___app.py
    echo 'import __editable___app' > __editable__.app.pth`);
  w.env.PATH = `${w.at(venv)}/bin:${w.env.PATH}`;
  expect(w.sh('show')).toBe('41\n');
  return w;
}

onEachBackEnd((backEnd) => {
  async function worker(w: Workspace, main = w.snapshots) {
    const b = await branchOf(w, 'one', main);
    const { sh } = sandboxed(backEnd, w, {
      root: b.workspace,
      env: b.variables(w.env),
      access: [`read:${b.readable}`],
    });
    return { ...b, inside: async (script: string) => (await sh(script)).output };
  }

  test.each(['', 'app'])("npm's links lead to the branch's own packages, with the workspace at %j", async (folder) => {
    const w = workspace(MONOREPO, { git: true });
    w.sh(INSTALL);
    const before = w.sh('cat node_modules/tool/cli.js app/index.js');
    const b = await worker(w, w.open({ root: w.at(folder) }));
    const script = `cd $(git rev-parse --show-toplevel); sed -i s/app/mine/ app/index.js; node_modules/.bin/tool
      git status --short; { echo >> node_modules/tool/cli.js; echo > ${b.folder}/branch.json; } 2>/dev/null`;
    expect(await b.inside(script)).toBe('mine mine built near\n M app/index.js\n');
    expect(w.sh('cat node_modules/tool/cli.js app/index.js')).toBe(before);
    expect(await b.merge()).toEqual({ merged: [folder ? 'index.js' : 'app/index.js'] });
  });

  // What follows does not depend on the back end.
  if (backEnd.name !== 'bubblewrap') return;

  test.runIf(has('python3')).each([
    ['ignored', '.venv', 'echo .venv >> .gitignore'],
    ['ignores itself', 'tools', "echo '*' > tools/.gitignore"],
    ['not ignored', 'venv', ':'],
    ['outside the project', '../venv', ':'],
  ])("an editable install imports the branch's source: the environment is %s", async (_, venv, ignoring) => {
    const b = await worker(pythonProject(venv, ignoring));
    expect(await b.inside('echo value = 100 > src/app/__init__.py; show')).toBe('100\n');
    expect(await b.merge()).toEqual({ merged: ['src/app/__init__.py'] });
  });

  test.runIf(has('cargo'))("cargo finds vendored crates and neighbours, and builds apart from the user's", async () => {
    const crate = (name: string, more = '') =>
      `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n${more}`;
    const w = workspace(
      {
        '.gitignore': 'vendor\nCargo.lock\n',
        'Cargo.toml': crate('app', '[dependencies]\nsold = "1"\nnear = { path = "../near" }\n'),
        '.cargo/config.toml': '[source.crates-io]\nreplace-with = "own"\n[source.own]\ndirectory = "vendor"\n',
        'src/main.rs': 'fn main() { println!("{}", sold::N + near::N + 100); }',
        'vendor/sold/Cargo.toml': crate('sold'),
        'vendor/sold/.cargo-checksum.json': '{"files":{}}',
        'vendor/sold/src/lib.rs': 'pub const N: i32 = 1;',
        '../near/Cargo.toml': crate('near'),
        '../near/src/lib.rs': 'pub const N: i32 = 10;',
      },
      { git: true },
    );
    Object.assign(w.env, MANAGERS, { CARGO_TARGET_DIR: join(w.home, 'target') });
    const b = await worker(w);
    expect(await b.inside('sed -i s/100/200/ src/main.rs; cargo run -q --offline')).toBe('211\n');
    expect(await b.merge()).toEqual({ merged: ['src/main.rs'] });
  });
});

test.runIf(has('python3'))(
  'a fork imports its own source, and so does a fork of it whose path is as long',
  async () => {
    const w = pythonProject('.venv', 'echo .venv >> .gitignore');
    let snapshots = w.snapshots;
    for (const name of ['1', '2']) {
      const fork = await createWorktree(snapshots, await snapshots.take(), join(w.base, name));
      expect(w.sh(`cd ${fork.workspace}; echo value = ${name} > src/app/__init__.py; .venv/bin/show`)).toBe(
        `${name}\n`,
      );
      snapshots = w.open({ root: fork.workspace, folder: join(w.base, `store-${name}`) });
    }
  },
);
