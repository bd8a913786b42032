// Real tools in each kind of trial. The workspace has just been built and tested, so every cache there is warm, and
// the original test differs from the changed one in one digit only.
import { spawnSync } from 'node:child_process';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { onEachBackEnd, run, withoutOverlays } from '../environments/sandbox/support.ts';
import { file, sandboxTrials, stateOf, type Trials, trialsOf } from '../supervisor/trial-support.ts';
import { type Files, type Project, project } from '../support/project.ts';

const MANAGERS = { RUSTUP_HOME: join(userInfo().homedir, '.rustup'), PYENV_ROOT: join(userInfo().homedir, '.pyenv') };

interface Example {
  name: string;
  program: string;
  files: Files;
  /** The file in which `41` becomes `42` for the trial. The check prints that number. */
  varied: string;
  /** A test that the agent added. It prints `ADDED`. */
  added?: string;
  setUp?: string;
  env?(where: Project): Record<string, string>;
  check: string;
}

const PYTHON = {
  program: 'pytest',
  files: {
    'src/app/__init__.py': 'value = 41\n',
    'tests/test_app.py': 'import app\ndef test_it(): print("value", app.value)\n',
    'tests/new/test_new.py': 'def test_new(): print("ADDED")\n',
  },
  varied: 'src/app/__init__.py',
  added: 'tests/new/test_new.py',
  check: 'PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -qs tests',
};
const editable = (venv: string) => `python -m venv --without-pip --system-site-packages ${venv}
  cd ${venv}/lib/*/site-packages; echo $OLDPWD/src > __editable__.app.pth`;
const onPath = (venv: string) => (where: Project) => ({ PATH: `${where.at(venv)}/bin:${where.env.PATH}` });

const CARGO = {
  program: 'cargo',
  files: {
    'Cargo.toml': '[package]\nname = "app"\nversion = "1.0.0"\n',
    'src/main.rs': `fn main() { println!("value {}{}", 41, std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/data")).unwrap()); }`,
    data: '',
  },
  varied: 'src/main.rs',
  check: 'cargo run -q --offline',
};

const EXAMPLES: Example[] = [
  {
    name: 'npm workspaces',
    program: 'npm',
    files: {
      'package.json': '{"workspaces":["lib"],"scripts":{"test":"node --test"}}',
      'lib/package.json': '{"name":"lib","version":"1.0.0"}',
      'lib/index.js': 'module.exports = 41;',
      'test/old.js': 'console.log("value", require("lib") / 2 + require("absolute") / 2);',
      'test/new.js': 'console.log("ADDED");',
    },
    varied: 'lib/index.js',
    added: 'test/new.js',
    setUp: 'mkdir node_modules; ln -s ../lib node_modules/lib; ln -s $PWD/lib node_modules/absolute',
    check: 'npm test',
  },
  { ...PYTHON, name: 'an editable install in the project', setUp: editable('.venv'), env: onPath('.venv') },
  { ...PYTHON, name: 'an editable install outside it', setUp: editable('../venv'), env: onPath('../venv') },
  { ...CARGO, name: 'cargo' },
  {
    ...CARGO,
    name: "cargo, with a file read from the package's folder",
    files: { ...CARGO.files, 'src/main.rs': CARGO.files['src/main.rs'].replace('41', '""'), data: '41' },
    varied: 'data',
  },
  {
    ...CARGO,
    name: 'cargo, with a shared target folder',
    setUp: 'mkdir ~/.cache',
    env: ({ home }) => ({ CARGO_TARGET_DIR: join(home, '.cache/target') }),
  },
  {
    name: 'make',
    program: 'cc',
    files: {
      Makefile: 'test: app\n\t./app\napp: app.o\n',
      'app.c': '#include <stdio.h>\nint main() { puts("value 41"); }\n',
    },
    varied: 'app.c',
    check: 'make test',
  },
];

function tryEach(examples: Example[], start: (where: Project) => Trials | Promise<Trials>): void {
  for (const example of examples) {
    const isThere = spawnSync('sh', ['-c', 'command -v "$0"', example.program]).status === 0;
    it.runIf(isThere || process.env.PAWL_TEST_REQUIRE_SANDBOX === '1')(example.name, async () => {
      const where = project(example.files, { git: true });
      Object.assign(where.env, MANAGERS);
      where.sh(example.setUp ?? '');
      Object.assign(where.env, example.env?.(where));
      const { real, open } = await start(where);
      const seen = async (place = real) => {
        const { code, output } = await run(place, example.check);
        expect(code, output).toBe(0);
        return output.match(/value \d+|ADDED/g)?.sort();
      };
      const usual = [...(example.added ? ['ADDED'] : []), 'value 41'];
      expect(await seen()).toEqual(usual);
      const before = stateOf(where);
      const original = file(example.varied, String(example.files[example.varied]).replace('41', '42'));
      const trial = await open([original, ...(example.added ? [{ path: example.added }] : [])]);
      expect(await seen(trial)).toEqual(['value 42']);
      await trial.close();
      expect(stateOf(where)).toBe(before);
      expect(await seen()).toEqual(usual);
    });
  }
}

const named = (pattern: RegExp) => EXAMPLES.filter(({ name }) => pattern.test(name));

onEachBackEnd((backEnd) => {
  // The two back ends share the overlay, so one has that and the other the copy.
  if (backEnd.name === 'bubblewrap') {
    tryEach(named(/npm|in the project|^cargo$|shared|make/), (where) => sandboxTrials(backEnd, where));
  } else tryEach(named(/outside|^cargo$/), (where) => sandboxTrials(withoutOverlays(backEnd, where), where));
});

describe('with no sandbox', () => tryEach(named(/^(?!cargo$)/), (where) => trialsOf(where, { sandbox: 'off' })));
