import { symlinkSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { NEW_RUN } from '../../src/core/run-state.ts';
import { judgeAccess } from '../../src/guards/permission.ts';
import { type Changes, makeProject } from './permission-data/project.ts';

const { judge, permissions, workspace, home, outside, remove } = makeProject();
afterAll(remove);

const refusal = (text: string) => ({ type: 'refuse', why: expect.stringContaining(text) });
const cleared = (...access: string[]) => ({ type: 'continue', clearance: { access } });
const NO_SANDBOX = { confinement: undefined };

describe('a command that asks for access', () => {
  const request = (access: string[], changes: Changes = {}, command = 'make') =>
    judge({ type: 'command', command, access }, changes);

  test.each([
    ['net:pypi.org', 'net:pypi.org'],
    ['read:~/.ssh/key', `read:${home}/.ssh/key`],
    ['read:~', `read:${home}`],
    ['write:../outside/new/', `write:${outside}/new`],
    ['write:elsewhere/a/b', `write:${outside}/a/b`],
    ['write:elsewhere/../home', `write:${home}`],
    ['write:missing/../elsewhere/a', `write:${outside}/a`],
  ])('%s asks as %s, and auto refuses it', async (written, rule) => {
    expect(await request([written])).toMatchObject({ type: 'ask', question: { rules: [rule] }, access: [rule] });
    expect(await request([written], { mode: 'auto' })).toMatchObject(refusal('leave the sandbox'));
    expect(await request([written], { mode: 'auto', allow: [rule] })).toMatchObject(cleared(rule));
  });

  test('a link to nothing yet is followed too', async () => {
    symlinkSync('../outside/later', `${workspace}/dangling`);
    expect(await request(['write:dangling/x'])).toMatchObject({ access: [`write:${outside}/later/x`] });
  });

  test('what it has already needs no question and adds nothing', async () => {
    expect(await request(['write:src', 'read:.'])).toMatchObject(cleared());
  });

  test.each([
    ['pypi.org', 'net:HOST'],
    ['run:git push', 'net:HOST'],
    ['net:https://pypi.org/simple', 'net:pypi.org'],
    ['write:/opt/*', 'no wildcard'],
    ['read:$HOME/x', 'variable'],
    ['write:.git/hooks', 'protected'],
    ['write:~/.ssh', 'protected'],
  ])('%s is refused', async (written, advice) => expect(await request([written])).toMatchObject(refusal(advice)));

  test('only what is not covered is offered', async () => {
    const verdict = await request(['net:a.example.com', 'net:b.org'], { allow: ['net:*.example.com'] });
    expect(verdict).toMatchObject({ question: { rules: ['net:b.org'] }, access: ['net:a.example.com', 'net:b.org'] });
  });

  test('a wide request asks if an ask rule covers some of it', async () => {
    expect((await request(['net:*'], { allow: ['net:*'], ask: ['net:b.org'] })).type).toBe('ask');
  });

  test("the machine's cap outranks rules and grants", async () => {
    const changes = { hostCap: ['*.corp.test'], allow: ['net:*', 'unsandboxed'], grants: [{ rule: 'net:b.org' }] };
    expect(await request(['net:b.org'], changes)).toMatchObject(refusal('only *.corp.test'));
    expect(await request(['unsandboxed'], changes)).toMatchObject(refusal('policy'));
    expect(await request(['net:git.corp.test'], changes)).toMatchObject(cleared('net:git.corp.test'));
  });

  test('live grants of hosts and paths go with every call, and no others', async () => {
    const rules = ['net:a.org', 'net:denied.org', 'write:/opt/out', 'read:/denied/x', 'run:make', 'unsandboxed'];
    const grants = [...rules.map((rule) => ({ rule })), { rule: 'net:old.org', until: '2001-01-01T00:00:00Z' }];
    const deny = ['net:denied.org', 'read:/denied'];
    expect(await request([], { grants, deny })).toMatchObject(cleared('net:a.org', 'write:/opt/out'));
  });

  test('unsandboxed is for once, and a rule can deny it', async () => {
    const verdict = await request(['unsandboxed', 'net:a.org']);
    expect(verdict).toMatchObject({ question: { rules: [] }, access: ['unsandboxed', 'net:a.org'] });
    expect(await request(['unsandboxed'], { deny: ['unsandboxed'] })).toMatchObject(refusal('denies'));
    expect(await request(['unsandboxed'], { allow: ['unsandboxed'] })).toMatchObject(cleared('unsandboxed'));
    expect((await request(['unsandboxed'], { allow: ['unsandboxed'], mode: 'ask' }, 'ls')).type).toBe('ask');
  });

  test('deleting outside asks once the sandbox would let it happen', async () => {
    const command = 'rm -r ../outside';
    expect((await request([], {}, command)).type).toBe('continue');
    expect((await request([], { grants: [{ rule: `write:${outside}/note` }] }, command)).type).toBe('ask');
    expect((await request(['unsandboxed'], { allow: ['unsandboxed'] }, command)).type).toBe('ask');
  });

  test('a read-only run cannot get the workspace back, and deletes nothing', async () => {
    expect(await request(['write:src'], { isReadOnly: true })).toMatchObject(refusal('read-only'));
    expect(await request(['write:..'], { isReadOnly: true })).toMatchObject(refusal('read-only'));
    expect((await request([], { isReadOnly: true }, 'rm -rf build')).type).toBe('continue');
  });

  test('a check that the sandbox stopped is judged on the access alone', async () => {
    const verdict = (changes: Changes) => judgeAccess(permissions(changes), ['net:a.org'], 'npm test', NEW_RUN);
    expect(await verdict({})).toMatchObject({ question: { detail: 'npm test', rules: ['net:a.org'] } });
    expect(await verdict({ mode: 'ask', allow: ['net:a.org'] })).toMatchObject(cleared('net:a.org'));
    expect(await verdict({ deny: ['net:*'] })).toMatchObject(refusal('net:*'));
  });
});

describe('writing a file', () => {
  const write = (path: string, changes: Changes = {}) =>
    judge({ type: 'write', path, preview: '+x' }, changes, 'write');
  const inside = `${workspace}/src/new.py`;
  const beyond = `${outside}/note`;

  test.each([
    [inside, {}, 'continue'],
    [inside, NO_SANDBOX, 'continue'],
    [inside, { mode: 'ask' }, 'ask'],
    [inside, { mode: 'ask', allow: [`write:${workspace}/src`] }, 'continue'],
    [inside, { mode: 'ask', allow: [`write:${workspace}/sr`] }, 'ask'],
    [inside, { ask: [`write:${workspace}/**/*.py`] }, 'ask'],
    [inside, { deny: [`write:${workspace}/s*`] }, 'refuse'],
    [inside, { isReadOnly: true, allow: [`write:${workspace}`] }, 'refuse'],
    ['/tmp/scratch/x', { isReadOnly: true }, 'continue'],
    [beyond, NO_SANDBOX, 'ask'],
    [beyond, { mode: 'auto' }, 'refuse'],
    [beyond, { deny: [`write:${workspace}/elsewhere`] }, 'refuse'],
    [beyond, { allow: [`write:${workspace}/elsewhere`] }, 'ask'],
    [`${workspace}/.pawl/config.json`, {}, 'ask'],
    [`${workspace}/.GIT/info/exclude`, { allow: [`write:${workspace}`] }, 'ask'],
    [`${workspace}/.pawl/notes.md`, { allow: [`write:${workspace}/.pawl`] }, 'continue'],
    [`${workspace}/.git/hooks/pre-commit`, { allow: [`write:${workspace}/.git`] }, 'refuse'],
    [`${home}/.ssh/key`, {}, 'refuse'],
  ] as [string, Changes, string][])('%s with %j: %s', async (path, changes, type) => {
    expect((await write(path, changes)).type).toBe(type);
  });

  test('outside the workspace, a yes opens that one path', async () => {
    const rule = `write:${beyond}`;
    expect(await write(beyond)).toMatchObject({ question: { detail: '+x', rules: [rule] }, access: [rule] });
    expect(await write(beyond, { grants: [{ rule }] })).toMatchObject(cleared(rule));
  });

  test('a name that would be a glob is offered as no rule', async () => {
    expect(await write(`${outside}/*`)).toMatchObject({ question: { rules: [] } });
  });
});

describe('reading a file', () => {
  const read = (path: string, changes: Changes = {}) => judge({ type: 'read', path }, changes, 'read');
  const [env, key] = [`${workspace}/.env`, `${home}/.ssh/key`];

  test('only rules stop it, in any mode', async () => {
    expect(await read(env, { mode: 'ask' })).toMatchObject(cleared());
    expect(await read(env, { ask: ['read:/**/.env'] })).toMatchObject({ question: { rules: [`read:${env}`] } });
    expect(await read(env, { deny: [`read:${workspace}/*`] })).toMatchObject(refusal('denies reading'));
  });

  test('a hidden one is refused with how to ask, unless it is denied or granted', async () => {
    expect(await read(key)).toMatchObject(refusal(`access: ["read:${key}"]`));
    expect(await read(key, { deny: [`read:${home}`] })).not.toMatchObject(refusal('access:'));
    expect(await read(key, { grants: [{ rule: `read:${key}` }] })).toMatchObject(cleared(`read:${key}`));
  });
});

describe('other tools', () => {
  const deploy = (changes: Changes) => judge({ type: 'other' }, changes, 'deploy');

  test('ask only in ask mode, or by rule', async () => {
    expect(await deploy({})).toMatchObject(cleared());
    expect(await deploy({ mode: 'ask' })).toMatchObject({ question: { rules: ['tool:deploy'] } });
    expect(await deploy({ mode: 'ask', allow: ['tool:dep*'] })).toMatchObject(cleared());
    expect((await deploy({ ask: ['tool:deploy'] })).type).toBe('ask');
    expect(await judge({ type: 'jobs' }, { mode: 'ask' }, 'job')).toMatchObject(cleared());
  });

  test('a tool rule can deny a built-in tool, but cannot wave its effects through', async () => {
    expect(await judge('ls', { deny: ['tool:bash'] })).toMatchObject(refusal('tool:bash'));
    expect((await judge('git push', { allow: ['tool:*'] })).type).toBe('ask');
  });
});
