import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readState, saveState } from '../../src/agent/settings/machine-state.ts';
import { checksFor, foldersFor, setUp } from '../../src/agent/setup.ts';
import { project, writeFiles } from '../support/project.ts';

function load({ user, inProject, env, ...options }: any) {
  const file = (value: any) => (typeof value === 'string' || Buffer.isBuffer(value) ? value : JSON.stringify(value));
  const p = project(inProject ? { '.pawl/config.json': file(inProject) } : {});
  if (user !== undefined) writeFiles(p.pawlHome, { 'config.json': file(user) });
  return setUp({ cwd: p.dir, env: { ...p.env, ...env }, ...options });
}

test('options beat variables, which beat the project, which beats the user', () => {
  const { settings } = load({
    user: { maxSteps: 1, maxFixes: 1, maxTime: '1m', effort: 'low' },
    inProject: { maxSteps: 2, maxFixes: 2, maxTime: '2m' },
    env: { PAWL_MAX_STEPS: '3', PAWL_MAX_FIXES: '3', PAWL_MAX_TIME: '' },
    maxSteps: 4,
  });
  expect(settings).toMatchObject({ maxSteps: 4, maxFixes: 3, maxTime: '2m', effort: 'low', maxCost: 10 });
});

test("an untrusted project can narrow permissions but not widen them, and its checks stay the project's", () => {
  const inProject = {
    approve: 'auto',
    maxCost: 999,
    model: 'openai/x',
    baseUrl: 'http://127.0.0.1:1/v1',
    checks: ['make'],
  };
  const untrusted = load({ inProject });
  expect(untrusted.settings).toMatchObject({ approve: 'risky', maxCost: 10 });
  expect(untrusted.settings.baseUrl).toBeUndefined();
  expect(untrusted.warnings).toEqual([expect.stringMatching(/Ignored baseUrl, maxCost, approve.*--trust/)]);
  expect(checksFor(untrusted)).toEqual([{ command: 'make', source: 'project' }]);
  expect(load({ inProject, trust: true }).settings).toMatchObject(inProject);
  expect(load({ inProject: { approve: 'ask', maxCost: 1 } }).settings).toMatchObject({ approve: 'ask', maxCost: 1 });
  expect(load({ user: { network: ['*'] }, inProject: { network: ['localhost:5432'] } }).untrusted).toEqual(['network']);
});

test("an address set for one provider never gets another's key", () => {
  const user = { model: 'ollama/a', baseUrl: 'http://127.0.0.1:1/api', contextWindow: 9000 };
  expect(load({ user, model: 'anthropic/b' }).settings.baseUrl).toBeUndefined();
  expect(load({ user, model: 'ollama/b' }).settings.baseUrl).toBe(user.baseUrl);
  expect(() => load({ baseUrl: user.baseUrl, env: { OPENAI_API_KEY: 'dummy' } })).toThrow(/needs a model/);
});

test('the model follows the key that is set', () => {
  expect(load({ env: { OPENAI_API_KEY: 'dummy' } }).model).toMatch(/^openai\//);
  expect(load({}).model).toBeUndefined();
});

const TEXT = '// mine\n{\n  "$schema": "x",\n  "checks": ["echo é"] /* why */\n}\n';

test.each([
  ['with comments', TEXT],
  ['by Notepad', `\ufeff${TEXT.replaceAll('\n', '\r\n')}`],
  ['by PowerShell', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
  ['as Windows-1252', Buffer.from(TEXT, 'latin1')],
  ['from a web page', TEXT.replaceAll('  ', '\u00a0\u00a0')],
])('settings saved %s read the same', (_, user) => {
  expect(load({ user }).settings.checks).toEqual(['echo é']);
});

test('an empty settings file sets nothing', () => {
  expect(load({ user: '' }).settings.maxSteps).toBe(200);
});

test.each([
  ['{\n  "maxSteps": 5,,\n  "maxFixes": 1\n}', /config\.json:2:17: .*stray comma/],
  ['{\r\n  "maxSteps": 5,\r\n}', /config\.json:3:1: .*stray comma/],
  ['{ “maxSteps”: 5 }', /:1:3: .*straight double quotes/],
  ['{\n  "max_steps": 5\n}', /:2:3: "max_steps" is not a setting. Did you mean maxSteps\?/],
  ['{"maxTime": 30}', /:1:2: "maxTime" must be a time with a unit.*but it is 30/],
  ['{"checks": ["a", 5]}', /:1:18: "checks.1" must be a command/],
  ['{"prices": {"a/b": {"input": 1}}}', /"prices.a\/b.output" must be a number.*missing/],
  ['{"maxSteps": 1, "maxSteps": 2}', /:1:17: "maxSteps" is set twice/],
  ['[]', /must be one object/],
  [' '.repeat(300_000), /over the limit of 256 KiB/],
])('broken settings name the file, the place and the cause (%#)', (user, message) => {
  expect(() => load({ user })).toThrow(message);
});

test('a bad variable or option is named as the user wrote it', () => {
  expect(() => load({ env: { PAWL_MAX_COST: '1,5' } })).toThrow(/^PAWL_MAX_COST must be a number.*"1,5"/);
  expect(() => load({ maxStep: 1 })).toThrow(/"maxStep" is not a setting. Did you mean maxSteps/);
  expect(() => load({ tools: ['bash'] })).toThrow(/offeredTools/);
  expect(() => load({ trust: 'false' })).toThrow(/true or false/);
  expect(() => load({ model: Promise.resolve() })).toThrow(/Await createModel/);
});

test('user files follow XDG unless PAWL_HOME is set', () => {
  expect(foldersFor({ HOME: '/h', XDG_DATA_HOME: '/d' })).toEqual({ config: '/h/.config/pawl', data: '/d/pawl' });
  expect(foldersFor({ HOME: '/h', XDG_DATA_HOME: '/d', PAWL_HOME: '/p' })).toEqual({ config: '/p', data: '/p' });
});

test("state saved by several instances at once is all kept, apart from the user's settings", async () => {
  const { pawlHome } = project();
  writeFiles(pawlHome, { 'config.json': TEXT });
  const keys = ['a', 'b', 'c', 'd'];
  await Promise.all(keys.map((key) => saveState(pawlHome, () => ({ [key]: true }))));
  expect(Object.keys(readState(pawlHome)).sort()).toEqual([...keys, 'format']);
  expect(readFileSync(join(pawlHome, 'config.json'), 'utf8')).toBe(TEXT);
  expect(readdirSync(pawlHome).sort()).toEqual(['config.json', 'state.json']);
});

test("an untrusted project cannot send the user's code to another provider, or waive a required check", () => {
  const user = { model: 'ollama/a', requireCheck: true };
  const { settings } = load({ user, inProject: { model: 'anthropic/b', effort: 'max', requireCheck: false } });
  expect(settings).toMatchObject(user);
  expect(settings.effort).toBeUndefined();
  expect(load({ user, inProject: { model: 'ollama/b' } }).model).toBe('ollama/b');
});
