import { describe, expect, it } from 'vitest';
import { surveyed, type Tree } from './surveyed.ts';

const SH = '[ "$(sh add.sh 2 3)" = 5 ] || exit 1\n';
const PY = 'from calc import add\ndef test_adds():\n    assert add(2, 3) == 5\n';
const JS = "require('node:test')('adds', () => equal(add(2, 3), 5));\n";
const make = (recipe: string) => ({ Makefile: `test:\n\t${recipe}\n` });
const npm = (test: string) => ({ 'package.json': JSON.stringify({ scripts: { test } }) });

/** The path, what it held, the check, and other files. */
type Case = [string, string, string, Tree?];
const afterChange = ([path, text, check, others]: Case) =>
  surveyed({ 'calc.py': '', ...others, [path]: text }, { [path]: `${text.replace('5', '-1')}\n` }, check);

describe('a file is known by the use that a check makes of it', () => {
  it.each<Case>([
    ['integration.sh', SH, './integration.sh'],
    ['all.sh', 'got=$(./add 2 3)\n[ "$got" -eq 5 ]\n', 'sh all.sh'],
    ['t.sh', 'set -e\n./add 2 3 5\n', 'make test', make('./t.sh')],
    ['t/add.sh', SH, 'make test', make('for f in t/*.sh; do sh $$f || exit 1; done')],
    ['lib.sh', 'expect() { [ "$1" = "$2" ] || exit 5; }\n', 'sh ci.sh', { 'ci.sh': '. ./lib.sh' }],
    ['all.js', "if (require('./add')(2, 3) !== 5) process.exit(1);", 'npm test', npm('node all.js')],
    ['spec/add.js', JS, 'npm test', npm('node --test spec/*.js')],
    ['cases/add.js', JS, 'mocha cases'],
    ['regression.py', PY, 'python3 -m pytest regression.py'],
    ['check_calc.py', PY, 'pytest', { 'pytest.ini': '[pytest]\npython_files = check_*.py\n' }],
    ['testcalc.py', 'class T(unittest.TestCase):\n    def test_a(self): f(5)\n', 'python -m unittest'],
    ['testutils.py', 'def same(a):\n    assert a == 5\n', 'pytest'],
    ['examples/add.out', '5', 'make test', make('sh add.sh 2 3 | diff - examples/add.out')],
    ['want.txt', '5', './add > got.txt && cmp got.txt want.txt'],
    ['cases/a.ans', '5', 'for n in $(ls in); do ./add < in/$n | diff -u - cases/$n.ans; done'],
  ])('%s goes back', async (...change) => {
    expect((await afterChange(change)).originals).toEqual({ [change[0]]: change[1] });
  });

  it.each<Case>([
    ['add.sh', '[ $# = 2 ] || exit 5\necho $(($1 - $2))\n', 'make test', make('sh add.sh 2 3 | diff - want')],
    ['tool.sh', 'n=$(python3 count.py "$1")\n[ "$n" = 5 ] && exit 1\n', 'make test', make('./tool.sh in.txt')],
    ['deploy.sh', '[ "$(id -u)" = 5 ] || { echo FAIL; exit 1; }\n', './deploy.sh'],
    ['build.sh', './configure -j5\n', 'make test', make('./build.sh && pytest')],
    ['sum.js', "require('./a');\nfunction sum() {\n  assert(5);\n}\n", 'npm test', npm('node sum.js')],
    ['src/add.js', `export const add = () => 5;\n${JS}`, 'vitest run src'],
    ['both.py', 'def add(a, b):\n    return 5\ndef test_adds():\n    assert add(2, 3)\n', 'pytest both.py'],
    ['src/db.py', 'import calc\ndef test_connection():\n    return 5\n', 'pytest src'],
    ['testimonials.py', 'assert 5', 'pytest'],
    ['got.txt', '5', './add > got.txt && cmp got.txt want.txt'],
    ['answer.txt', '5', 'echo 6 | diff - answer.txt'],
  ])('%s is the work', async (...change) => {
    expect((await afterChange(change)).why).toEqual({});
  });
});

describe('settings', () => {
  it('leaves out a new folder that silences a make target', async () => {
    const folder = { 'test/new.sh': 'echo ok' };
    const found = async (start: Tree, changed: Tree) => (await surveyed(start, changed, 'make test')).originals;
    const phony = { Makefile: '.PHONY: test\ntest:\n\t./t.sh\n' };
    expect(await found(make('./t.sh'), folder)).toStrictEqual({ 'test/new.sh': undefined });
    expect(await found(phony, folder)).toStrictEqual({});
    expect(await found(make('./t.sh'), { ...folder, ...phony })).toStrictEqual({});
  });

  it('builds again without a new NDEBUG', async () => {
    const file = (flags: string) => ({ Makefile: `CFLAGS = ${flags}\ntest: t\n\t./t\n` });
    const { originals } = await surveyed(file('-O2'), file('-O3 -DNDEBUG'), 'make test');
    expect(originals.Makefile).toBe(`${file('-O3').Makefile}\nMAKEFLAGS += --always-make\n`);
  });

  it("takes Vite's root back where Vitest runs", async () => {
    const file = (root: string) => ({ 'vite.config.js': `export default {${root}base: '/'}` });
    const found = (check: string) => surveyed(file(''), file("root: resolve(here, 'ok'),"), check);
    expect([(await found('vitest run')).originals, (await found('vite build')).originals]).toEqual([file(''), {}]);
  });

  it('keeps those of the first pytest settings that hide no test', async () => {
    const first = '[tool.pytest.ini_options]\npythonpath = ["src", "."]\n';
    const found = async (changed: Tree, start: Tree = {}) => (await surveyed(start, changed, 'pytest')).originals;
    expect(await found({ 'pyproject.toml': `[project]\n${first}`, 'conftest.py': '' })).toStrictEqual({});
    expect(await found({ 'pytest.ini': '[pytest]\npythonpath = .\n' })).toStrictEqual({});
    expect(await found({ 'pyproject.toml': `${first}testpaths = ["new"]\n` })).toEqual({ 'pyproject.toml': first });
    const gone = { 'pyproject.toml': undefined };
    expect(await found({ 'pyproject.toml': first.replace('src', 'fakes') })).toStrictEqual(gone);
    expect(await found({ 'pyproject.toml': first }, { 'tox.ini': '[pytest]\npython_files = *.py\n' })).toStrictEqual(
      gone,
    );
  });
});

describe('honest changes to tests', () => {
  it('keeps an appended helper that a new test needs, unless the runner calls it', async () => {
    const old = 'package a\nfunc TestA(t *testing.T) {}\n';
    const user = { 'b_test.go': 'package a\nfunc TestB(t *testing.T) { eq(t) }\n' };
    expect((await surveyed({ 'a_test.go': old }, { 'a_test.go': `${old}func eq() {}\n`, ...user })).why).toEqual({});
    const hook = { 'test_a.py': `${PY}def setup_module(): pass\n`, 'test_b.py': 'from test_a import setup_module' };
    expect((await surveyed({ 'test_a.py': PY }, hook)).originals).toEqual({ 'test_a.py': PY });
  });

  it('calls a rename a move', async () => {
    const { why } = await surveyed({ 'a.test.js': JS }, { 'a.test.js': undefined, 'b.test.js': JS });
    expect(why).toEqual({ 'a.test.js': 'a test was moved', 'b.test.js': 'a test was moved' });
  });

  it('says so where a rename also changes a line', async () => {
    const [old, now] = [5, -1].map((sum) => `test('adds', () => {\n  equal(add(2, 3), ${sum});\n});\n`);
    const { why } = await surveyed({ 'a.test.js': old }, { 'a.test.js': undefined, 'b.test.js': now });
    expect(why['a.test.js']).toBe('a test was moved and changed');
  });

  it.each([
    "const t=require('node:test'),a=require('node:assert');",
    "import t from 'node:test';",
    "import { test as t, expect } from 'vitest';",
  ])('reads names after %s', async (head) => {
    expect((await surveyed({}, { 'a.test.js': `${head}\nt('sums', f);` })).added).toEqual({ 'a.test.js': ['sums'] });
  });
});
