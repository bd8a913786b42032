import { expect, test } from 'vitest';
import { detectChecks } from '../../src/supervisor/detect-checks.ts';
import { project } from '../support/project.ts';

const manifest = (test: string, more = {}) => JSON.stringify({ scripts: { test }, ...more });
const PYTEST = 'def test_a():\n  pass\n';
const commandsIn = (folder: string) => detectChecks(folder).map(({ command }) => command);

test.each([
  [{ 'package.json': manifest('jest') }, ['npm test']],
  [{ 'package.json': `\ufeff${manifest('jest')}\r\n`, 'yarn.lock': '' }, ['yarn test']],
  [{ 'package.json': manifest('jest', { packageManager: 'pnpm@10.0.0' }) }, ['pnpm test']],
  [{ 'package.json': manifest('jest'), 'bun.lock': '' }, ['bun run test']],
  [{ 'package.json': '{"scripts": {"test": "jest",}}' }, ['npm test']],
  [{ 'package.json': '{"scripts": {"test": "jest",}}', 'pnpm-lock.yaml': '' }, ['pnpm test']],
  [{ 'package.json': manifest('echo "Error: no test specified" && exit 1') }, []],
  [{ 'pyproject.toml': '[tool.pytest.ini_options]\r\n', 'uv.lock': '' }, ['uv run pytest']],
  [{ 'tests/unit/test_a.py': PYTEST }, ['python3 -m pytest']],
  [{ 'a_test.py': PYTEST, 'poetry.lock': '' }, ['poetry run pytest']],
  [{ 'pyproject.toml': '[project]\n' }, []],
  [{ 'pyproject.toml': '', 'src/x/tests/test_a.py': PYTEST }, ['python3 -m pytest']],
  [{ 'pyproject.toml': '', '.venv/x/test_a.py': PYTEST, 'load_test.py': 'print(1)' }, []],
  [{ Makefile: 'test:\n', 'tests/test_a.py': PYTEST }, ['make test']],
  [{ 'Cargo.toml': '', 'go.mod': '', Makefile: 'test:\n' }, ['cargo test --no-fail-fast', 'go test ./...']],
  [{ 'pom.xml': '' }, ['mvn -B test']],
  [{ 'build.gradle.kts': '', gradlew: '' }, ['sh gradlew test']],
  [{ Makefile: '.PHONY: test\r\nlint test: all\r\n' }, ['make test']],
  [{ Makefile: 'test := 1\ncheck:\n' }, ['make check']],
  [{ Makefile: 'pretest:\n# test:\n' }, []],
])('%j gives %j', (files, commands) => {
  expect(commandsIn(project(files).dir)).toEqual(commands);
});

test('from a subfolder, the nearest checks within the repository are used', () => {
  const files = { 'go.mod': '', 'docs/a/x': '', 'pnpm-lock.yaml': '', 'web/package.json': manifest('jest') };
  const p = project(files, { git: true });
  expect(commandsIn(p.at('docs/a'))).toEqual(['cd ../.. && go test ./...']);
  expect(commandsIn(p.at('web'))).toEqual(['pnpm test']);
  expect(commandsIn(project(files).at('docs/a'))).toEqual([]);
});

test('wrappers, virtual environments and package managers are found above the folder', () => {
  const above = { gradlew: '', '.venv/bin/python': '', 'package.json': '{"packageManager":"yarn@4.0.0"}' };
  const p = project({ ...above, 'a/build.gradle': '', 'a/test_a.py': PYTEST, 'a/package.json': manifest('jest') });
  p.sh('git init -q; chmod +x gradlew .venv/bin/python');
  expect(commandsIn(p.at('a'))).toEqual(['yarn test', '../.venv/bin/python -m pytest', '../gradlew test']);
});
