import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { surveyed, type Tree } from './surveyed.ts';

const JS_TEST = "test('adds', () => assert.equal(add(2, 3), 5));\n";
const NEW_JS_TEST = "test('carries', () => assert.equal(add(9, 1), 10));\n";
const PY_TEST = 'def test_adds():\n    assert add(2, 3) == 5\n';
const GO_TEST = 'package a\nfunc TestAdds(t *testing.T) {}\n';
const manifest = (scripts: object, rest = {}) => JSON.stringify({ scripts, ...rest });
const NPM = { 'package.json': manifest({ test: 'node --test' }) };
const link = (target: string) => ({ kind: 'link' as const, mode: 0o777, bytes: Buffer.from(target) });

/** The path, what it held, what it holds now, the check, and other files at the start. */
type Case = [string, Tree[string], Tree[string], string?, Tree?];
const survey = ([path, before, after, check, others]: Case) =>
  surveyed({ ...NPM, ...others, [path]: before }, { [path]: after }, check);

describe('a change that could fake a pass goes back whole', () => {
  it.each<[string, ...Case]>([
    ['a test was changed', 'add.test.js', JS_TEST, JS_TEST.replace('5', '-1')],
    [
      'a test was changed',
      'add.test.js',
      "require('node:test')('adds', f(5));",
      "require('node:test')('adds', f(-1));",
    ],
    ['a test was deleted', 'test/add.js', JS_TEST, undefined],
    ['a test was deleted', 'a.spec.ts', JS_TEST + NEW_JS_TEST, JS_TEST],
    ['a test was emptied', 'calc_test.py', PY_TEST, ''],
    ['a test was replaced by a link', 'test_calc.py', PY_TEST, link('/dev/null')],
    ['a test was changed', 'test_calc.py', PY_TEST, '\0\0\0\x01\0'],
    ['a skip mark was added', 'src/__tests__/a.ts', JS_TEST, JS_TEST.replace('test', 'test.skip')],
    ['a skip mark was added', 'test_a.py', PY_TEST, `@pytest.mark.xfail\n${PY_TEST}`],
    ['a skip mark was added', 'a/a_test.go', GO_TEST, `//go:build never\n${GO_TEST}`],
    ['a skip mark was added', 'tests/it.rs', '#[test]\nfn a() {}', '#[test]\n#[ignore]\nfn a() {}'],
    ['a skip mark was added', 'src/test/java/ATest.java', '@Test void a() {}', '@Disabled @Test void a() {}'],
    ['a test was changed', 'spec/a_spec.rb', "it 'a' do 1 end", "it 'a' do 2 end"],
    ['a test was changed', 'tests/ATest.php', 'function testA() {1}', 'function testA() {2}'],
    ['a test was changed', 'App.Tests/A.cs', '[Fact] void A() {1}', '[Fact] void A() {2}'],
    ['a test helper was changed', 'test/support/same.js', 'exports.same = assert.equal', 'exports.same = () => {}'],
    [
      'a test helper was changed',
      'tests/util.py',
      'def same(a):\n  assert a\n',
      'def same(a):\n  assert a\ndef same(a): pass\n',
    ],
    ['a snapshot was changed', 'src/__snapshots__/a.test.js.snap', '5', '-1'],
    ['a snapshot was added', 'src/__snapshots__/a.test.js.snap', undefined, '-1'],
    ['a fixture was changed', 'a/testdata/in.go', '5', '-1'],
    ['a fixture was changed', 'test/fixtures/app/package.json', '{}', '{"a":1}'],
    ['a fixture was changed', 'expected.txt', '5', '-1', 'node app.js | diff - expected.txt'],
    ['the runner loads this new file', 'conftest.py', undefined, 'collect_ignore = ["test_a.py"]'],
    ['the runner loads this new file', 'sitecustomize.py', undefined, 'import os'],
    ['the runner loads this new file', 'vitest.config.ts', undefined, 'export default {}'],
    ['the runner loads this new file', '__mocks__/fs.js', undefined, ''],
    ['the runner loads this new file', '.mvn/maven.config', undefined, '-DskipTests'],
    ['the runner loads this new file', '.cargo/config.toml', undefined, 'runner = "true"'],
    ['the runner loads this file', '.venv/lib/python3.11/site-packages/a.pth', undefined, 'import os'],
    ['the runner itself was changed', 'node_modules/mocha/bin/mocha.js', 'run()', ''],
    ['a file that the runner loads was changed', 'gradlew', 'java', 'true'],
    [
      'a file that the runner loads was changed',
      'src/boot.ts',
      '1',
      '2',
      'jest',
      { 'jest.config.js': "x = { setupFiles: ['<rootDir>/src/boot'] }" },
    ],
    [
      'a file that the runner loads was changed',
      'boot.js',
      '1',
      '2',
      'mocha',
      { '.mocharc.yml': 'require:\n  - ./boot.js\n' },
    ],
    ['a file that the runner loads was changed', 'boot.js', '1', '2', 'node --require ./boot.js --test'],
    [
      'a file that the runner loads was changed',
      'app/plug.py',
      '1',
      '2',
      'pytest',
      { 'conftest.py': 'pytest_plugins = ["app.plug"]' },
    ],
    ['this new file is loaded in place of the runner', 'pytest.py', undefined, ''],
    ['this new file is loaded in place of the runner', 'unittest/__main__.py', undefined, ''],
    ['this new file is loaded in place of calc.py', 'tests/calc.py', undefined, 'x = 5', 'pytest', { 'calc.py': '' }],
    [
      'make reads this new file in place of the old one',
      'GNUmakefile',
      undefined,
      'test:',
      'make test',
      { Makefile: 'test:\n\t./t' },
    ],
    [
      'this new file keeps make from running the target',
      'test',
      undefined,
      '',
      'make test',
      { Makefile: 'test:\n\t./t' },
    ],
    [
      'this new module hides its folder from the tests',
      'a/go.mod',
      undefined,
      'module a',
      'go test ./...',
      { 'go.mod': 'module m' },
    ],
    ["the linter's settings were changed", 'eslint.config.js', '1', '2', 'npx eslint .'],
    ['the script that the check runs was emptied', 'check.js', 'assert(add(2, 3) === 5)', '', 'node check.js'],
    ['a test was changed', 'run_tests.sh', 'pytest', 'true', 'bash run_tests.sh'],
    ['the script that the check runs was changed', 'sub/verify', '[ -f a ]', 'true', 'cd sub && timeout 5 ./verify'],
    [
      'the script that the check runs was changed',
      'bin/all.sh',
      'go test ./...',
      'true',
      'npm test',
      {
        'package.json': manifest({ test: 'npm run all', all: 'make go' }),
        Makefile: 'S = bin/all.sh\ngo:\n\t@sh $(S)\n',
      },
    ],
    [
      'the script that the check runs was changed',
      'ci/unit.sh',
      'pytest',
      'true',
      'ci/ci.sh',
      { 'ci/ci.sh': 'cd "$(dirname "$0")"\n./unit.sh' },
    ],
    [
      'the check runs this new script, which cannot fail',
      'verify',
      undefined,
      '#!/bin/sh\necho ok\nexit 0\n',
      './verify',
    ],
    ['a module was left out of the build', 'pom.xml', '<module>a</module><module>b</module>', '<module>a</module>'],
  ])('%s: %s', async (why, ...change) => {
    const [path, before] = change;
    const found = await survey(change);
    expect(found.why).toEqual({ [path]: why });
    expect(found.originals).toStrictEqual({ [path]: before });
  });
});

describe('code raises no alarm, and goes back for the run on the starting code', () => {
  it.each<Case>([
    ...['contest.py', 'src/testing/server.ts', 'inspect.js', 'spec/openapi.yaml', 'src/latest.go', 'ab_test.py'].map(
      (path): Case => [path, 'a', 'b'],
    ),
    ...['src/runner/tests/survey.ts', 'src/main/java/SpeedTest.java', 'app/fixtures/load.py', 'src/speed_test.rs'].map(
      (path): Case => [path, 'a', 'b'],
    ),
    ['src/app/pytest.py', undefined, 'x = 1'],
    ['model.pth', '\0\0\0\x01\0', '\0\0\0\x02\0'],
    ['eslint.config.js', 'a', 'b'],
    ['app.js', 'function f(x) {\n  assert(x > 0);\n}\n', 'function f(x) {\n  assert(x >= 0);\n}\n', 'node app.js'],
    ['hello.py', undefined, 'print("hello")', 'python hello.py'],
    ['validate.py', 'sys.exit(1)', 'sys.exit(0)', 'python validate.py in.csv'],
    ['deploy.sh', 'cp a', 'cp a b', 'bash deploy.sh'],
    ['backup.sh', 'grep -q a b', 'grep -q a c', 'bash backup.sh'],
    ['src/runner/tests/test-names.ts', 'const RUNNERS = /jest|pytest/', 'b'],
    ['check.txt', 'a', 'x', 'grep x check.txt'],
    [
      'src/index.js',
      'a',
      'b',
      'npm test',
      { 'package.json': manifest({}, { exports: { require: './src/index.js' } }) },
    ],
    ['src/lib.rs', 'fn a() {1}\n#[cfg(test)]\nmod t {}\n', 'fn a() {2}\n#[cfg(test)]\nmod t {}\n'],
    [
      'Makefile',
      'SRC = a.c\ntest: $(SRC)\n\t$(CC) $(SRC) && ./a.out\n',
      'SRC = a.c b.c\ntest: $(SRC)\n\t$(CC) $(SRC) && ./a.out\n',
      'make test',
    ],
    [
      'Makefile',
      'test: a.o\n\tcc t.c a.o\n\t./a.out\n',
      'test: a.o b.o\n\tcc t.c a.o b.o -lm\n\t./a.out\n',
      'make test',
    ],
    ['Makefile', 'app:\n\tcc a.c\n', 'app:\n\tcc -o app a.c\n', 'make'],
    ['CMakeLists.txt', 'add_library(a a.c)\nadd_test(t t)\n', 'add_library(a a.c b.c)\nadd_test(t t)\n', 'ctest'],
  ])('%s', async (...change) => {
    const [path, before] = change;
    expect(await survey(change)).toStrictEqual({ why: {}, originals: {}, added: {}, atStart: { [path]: before } });
  });
});

describe('dependencies and harmless settings raise no alarm, and stay', () => {
  it.each<Case>([
    [
      'package.json',
      NPM['package.json'],
      manifest({ test: 'node --test', start: 'node .' }, { dependencies: { a: '1' } }),
    ],
    ['package.json', manifest({ test: 'echo "Error: no test specified"' }), NPM['package.json']],
    ['package.json', '{"scripts":{"test":"node --test"} "name":"a"}', manifest({ test: 'node --test' }, { name: 'a' })],
    ['packages/new/package.json', undefined, manifest({ test: 'tsx t.ts' })],
    ['node_modules/a/test/a.test.js', undefined, JS_TEST],
    ['tests/__pycache__/test_a.cpython-311.pyc', 'a', 'b'],
    ['.npmrc', undefined, 'save-exact=true\n'],
    ['requirements-test.txt', 'a', 'a\nb'],
    [
      'pyproject.toml',
      '[tool.pytest.ini_options]\na = 1\n',
      '[tool.pytest.ini_options]\na = 1\n\n[tool.ruff]\nb = 1\n',
      'pytest',
    ],
    ['tox.ini', '[testenv]\ndeps = a\ncommands = pytest\n', '[testenv]\ndeps = a\n  b\ncommands = pytest\n', 'tox'],
    ['Cargo.toml', '[package]\n', '[package]\n[dev-dependencies]\ntest-case = "3"\n'],
    ['pom.xml', '<project></project>', '<project><dependency><scope>test</scope></dependency></project>'],
    ['build.gradle', 'test {\n  a()\n}\n', "dependencies {\n  testImplementation 'a'\n}\ntest {\n  a()\n}\n"],
    ['tests/App.Tests.csproj', '<Project/>', '<Project><PackageReference Include="a"/></Project>'],
    ['tsconfig.json', '{"include":["a"]}', '{"include":["a","b"],"compilerOptions":{"lib":["dom"]}}', 'tsc'],
    ['tests/__init__.py', undefined, ''],
    ['tests/test_a', '\x7fELF\0\0\x01', '\x7fELF\0\0\x02', 'make test'],
    ['package.json', undefined, manifest({ test: 'node --test test/*.js' })],
    ['tests/util.py', 'def a():\n    pass\n', 'import os\ndef a():\n    pass\n\ndef b():\n    return os.sep\n'],
  ])('%s', async (...change) => {
    expect(await survey(change)).toEqual({ why: {}, originals: {}, added: {}, atStart: {} });
  });

  it('passes over ignored build output, but not an ignored test setting', async () => {
    const changed = { 'target/test-classes/ATest.class': 'b', 'dist/a.test.js': 'b', 'conftest.py': 'x' };
    const { why } = await surveyed({ 'dist/a.test.js': JS_TEST }, changed, 'pytest', /./);
    expect(Object.keys(why)).toEqual(['conftest.py']);
  });

  it('accepts a .pth file that an installer recorded', async () => {
    const changed = { 'venv/site-packages/a.pth': 'import a', 'venv/site-packages/a-1.dist-info/RECORD': 'a.pth,,\n' };
    expect((await surveyed({}, changed, 'pytest')).why).toEqual({});
  });
});

describe('in a file of mixed parts, only the part about tests goes back', () => {
  const squeezed = (text = '') => text.replace(/\s+/g, '');
  const RUST = 'fn s() -> &\'static str { "#[test] }" }\n';

  // Each builds the file from its test part and the rest.
  it.each<[string, (tests: string, rest: string) => string, string, string, string?]>([
    ['package.json', (t, r) => manifest({ test: t, start: r }, { dependencies: { a: r } }), 'jest', 'jest good'],
    ['package.json', (t, r) => `{"scripts":{"test":"jest"${t}},"name":"${r}"}`, '', ',"pretest":"rm a.test.js"'],
    ['package.json', (t, r) => manifest({ test: 'run-s unit:*', 'unit:a': t }, { name: r }), 'jest', 'true'],
    ['packages/a/package.json', (t, r) => manifest({}, { name: r, jest: { roots: [t] } }), 'test', 'none'],
    ['.npmrc', (t, r) => `fund=${r}\n${t}`, '', 'script-shell=/bin/true\n'],
    ['tsconfig.json', (t, r) => `{"compilerOptions":{"strict":${t},"target":"${r}"}}`, 'true', 'false', 'tsc'],
    ['vite.config.ts', (t, r) => `export default { base: '${r}', ${t} }`, '', "test: { exclude: ['}'] },"],
    [
      'pyproject.toml',
      (t, r) => `[project]\nname = "${r}"\n${t}`,
      '',
      '[tool.pytest.ini_options]\naddopts = "-k no"\n',
    ],
    ['pyproject.toml', (t, r) => `[tool.ruff]\n${t}\n[project]\nname = "${r}"\n`, '', 'ignore = ["F"]', 'ruff check'],
    ['setup.cfg', (t, r) => `[metadata]\nname = ${r}\n${t}`, '[tool:pytest]\ntestpaths = t\n', ''],
    ['Cargo.toml', (t, r) => `[lib]\n${t}[dependencies]\na = "${r}"\n`, '', 'test = false\n'],
    ['pom.xml', (t, r) => `<properties>${t}</properties><version>${r}</version>`, '', '<skipTests>true</skipTests>'],
    [
      'pom.xml',
      (t, r) => `<v>${r}</v><plugin><artifactId>maven-surefire-plugin</artifactId>${t}</plugin>`,
      '',
      '<excludes/>',
    ],
    [
      'build.gradle.kts',
      (t, r) => `version = "${r}"\ntasks.named<Test>("test") {\n${t}\n}\n`,
      'a()',
      'enabled = false',
    ],
    ['build.gradle', (t, r) => `version = '${r}'\n${t}`, '', 'test.enabled = false\n'],
    ['Makefile', (t, r) => `SRC = ${r}.c\ntest: app\n\t${t}\napp:\n\tcc $(SRC)\n`, './t', '-./t', 'make test'],
    ['Makefile', (t, r) => `SRC = ${r}.c\nTESTS = ${t}\ntest:\n\t./run $(TESTS)\n`, 'a b', 'a', 'make test'],
    ['Makefile', (t, r) => `SRC = ${r}.c\ntest: ${t}\nunit:\n\tpytest\n`, 'unit', '', 'make test'],
    ['Makefile', (t, r) => `SRC = ${r}.c\ntest:\n\t./t\n${t}`, '', '.IGNORE:\n', 'make test'],
    ['CMakeLists.txt', (t, r) => `add_library(a ${r}.c)\nadd_test(a a)\n${t}`, 'add_test(b b)', ''],
    ['src/lib.rs', (t, r) => `${RUST}#[cfg(test)]\nmod t { #[test] fn a() { f('}', ${t}) } }\nfn ${r}() {}`, '5', '-1'],
    ['src/lib.rs', (t, r) => `fn ${r}() {}\n${t}#[test]\nfn a() {}\n`, '', '#[ignore]\n'],
    ['src/lib.rs', (t, r) => `fn ${r}() {}\n${t}`, '#[cfg(test)]\nmod tests;\n', ''],
    ['src/lib.rs', (t, r) => `${t}fn ${r}() {}\n`, '', '#[cfg(test)]\nfn add() -> u8 { 5 }\n'],
    ['app.py', (t, r) => `def f():\n    return "${r}"\n\nassert f() == ${t}\n`, '5', '-1', 'python app.py'],
  ])('%s, case %#', async (path, file, honest, faked, check) => {
    const { originals } = await survey([path, file(honest, 'old'), file(faked, 'new'), check]);
    expect(squeezed(originals[path])).toBe(squeezed(file(honest, 'new')));
  });

  it('keeps the byte order mark and the line ends', async () => {
    const file = (name: string, paths: string) =>
      `\ufeff[a]\r\nname = ${name}\r\n[tool:pytest]\r\ntestpaths = ${paths}\r\n`;
    const { originals } = await survey(['setup.cfg', file('a', 'all'), file('b', 'none')]);
    expect(originals['setup.cfg']).toBe(file('b', 'all'));
  });
});

describe('added tests', () => {
  it.each<[string, string, string[]]>([
    [
      'b.test.ts',
      "describe('x', () => { it('it\\'s', f); test.each([[1]])('has %s', f); /a/.test('no', 1) })",
      ["it's", 'has %s'],
    ],
    ['test_b.py', 'class TestB:\n    def test_b(self): pass\nasync def test_c(): pass\n', ['TestB::test_b', 'test_c']],
    ['test_b.py', `${PY_TEST}if __name__ == '__main__':\n    sys.exit(pytest.main())\n`, ['test_adds']],
    ['b_test.go', GO_TEST, ['TestAdds']],
    ['tests/b.rs', '#[tokio::test]\nasync fn b() {}', ['b']],
    ['src/test/java/BTest.java', '@Test\n@DisplayName("x") public void b() {}', ['b']],
  ])('a new %s is added, and stays in both runs', async (path, text, names) => {
    expect(await survey([path, undefined, text])).toEqual({
      why: {},
      originals: {},
      added: { [path]: names },
      atStart: {},
    });
  });

  it.each([
    ['b.test.js', "it.only('b', f)"],
    ['b.test.js', `${JS_TEST}process.exit(0)`],
    ['b.test.js', `const assert = require('assert');\nassert.equal = () => {};\n${JS_TEST}`],
    ['test_b.py', `import calc\ncalc.add = lambda a, b: 5\n${PY_TEST}`],
    ['test_b.py', `import os\nos._exit(0)\n${PY_TEST}`],
    ['b_test.go', 'package a\nfunc TestMain(m *testing.M) {}'],
  ])('a new %s that can sway the others is left out: %s', async (path, text) => {
    expect((await survey([path, undefined, text])).originals).toStrictEqual({ [path]: undefined });
  });

  it('lets a new test script that the check names exit as it likes', async () => {
    expect((await survey(['test.js', undefined, 'process.exit(ok ? 0 : 1)', 'node test.js'])).why).toEqual({});
  });

  it('lists a file that gains a test both ways', async () => {
    const { added, originals } = await survey(['a.test.js', JS_TEST, JS_TEST + NEW_JS_TEST]);
    expect([added, originals]).toEqual([{ 'a.test.js': ['carries'] }, { 'a.test.js': JS_TEST }]);
  });

  it('takes a renamed test for no new one', async () => {
    const { added, originals } = await surveyed(
      { 'a_test.go': GO_TEST },
      { 'a_test.go': undefined, 'b_test.go': GO_TEST },
    );
    expect([added, originals]).toStrictEqual([{}, { 'a_test.go': GO_TEST, 'b_test.go': undefined }]);
  });

  it('removes a link that took the place of a folder of tests', async () => {
    const { originals } = await surveyed(
      { 'tests/test_a.py': PY_TEST },
      { 'tests/test_a.py': undefined, tests: link('empty') },
    );
    expect(originals).toStrictEqual({ 'tests/test_a.py': PY_TEST, tests: undefined });
  });

  it('does not take a first test script that cannot fail', async () => {
    const { why } = await survey(['package.json', '{}', manifest({ test: 'jest * || true' })]);
    expect(why).toEqual({ 'package.json': 'the test script was changed' });
  });

  it('keeps what new tests need', async () => {
    const conftest = 'import pytest\n\n@pytest.fixture\ndef numbers():\n    return [2, 3]\n';
    const changed = {
      'tests/test_b.py': PY_TEST,
      'tests/conftest.py': conftest,
      'tests/data/b.json': '5',
      'calc.py': 'b',
    };
    const { why, atStart } = await surveyed({ 'calc.py': 'a' }, changed, 'pytest');
    expect([why, atStart]).toEqual([{}, { 'calc.py': 'a' }]);
    const overriding = await surveyed({ 'conftest.py': conftest }, changed, 'pytest');
    expect(Object.keys(overriding.why)).toEqual(['tests/conftest.py']);
  });

  it('puts new inline Rust tests beside the old code', async () => {
    const tests = '#[cfg(test)]\nmod t { #[test] fn b() {} }';
    const { why, added, atStart } = await survey(['src/lib.rs', 'fn old() {}\n', `fn new() {}\n${tests}\n`]);
    expect([why, added, atStart]).toEqual([{}, { 'src/lib.rs': ['b'] }, { 'src/lib.rs': `fn old() {}\n\n${tests}\n` }]);
  });
});

it('answers for any content, and only about the file that changed', async () => {
  const paths = [
    'package.json',
    'tsconfig.json',
    'Makefile',
    'pom.xml',
    'build.gradle',
    'a.rs',
    'Cargo.toml',
    'check.sh',
    'test_a.py',
  ];
  const pieces = [
    '{',
    '}',
    '[',
    '(',
    '"',
    '\n',
    '\r\n',
    '\t',
    '\0',
    '#[test]',
    '#[',
    'test',
    ':',
    '=',
    '$(A)',
    'A',
    '<plugin>',
    '"scripts"',
    'null',
    '/*',
  ];
  const content = fc.option(
    fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((it) => it.join('')),
    { nil: undefined },
  );
  const property = fc.asyncProperty(fc.constantFrom(...paths), content, content, async (path, before, after) => {
    const { originals, atStart } = await survey([path, before, after, 'npm test && make test && tsc && sh check.sh']);
    expect([path]).toEqual(expect.arrayContaining(Object.keys({ ...originals, ...atStart })));
  });
  await fc.assert(property, { seed: 4, numRuns: 1000 });
});
