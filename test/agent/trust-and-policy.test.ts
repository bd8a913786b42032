import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from '../../src/agent/setup.ts';
import { PAWL, pawl, serve, start } from '../support/command.ts';
import { bash, play } from '../support/play.ts';
import { project, writeFiles } from '../support/project.ts';
import { HAS_SANDBOX } from '../support/walls.ts';

const config = (settings: object) => ({ '.pawl/config.json': JSON.stringify(settings) });
const settingsOf = (p: any, options = {}) => setUp({ cwd: p.dir, env: p.env, ...options });

function withPolicy(p: any, policy: object) {
  writeFileSync(join(p.base, 'policy.json'), JSON.stringify(policy));
  return { ...p, env: { ...p.env, PAWL_POLICY: join(p.base, 'policy.json') } };
}

const WIDE = {
  sandbox: 'off',
  network: ['example.invalid'],
  approve: 'auto',
  container: 'image',
  passEnv: ['GITHUB_TOKEN'],
  permissions: { allow: ['run:git push'], deny: ['run:make'] },
};

test("a project's settings narrow at once, and widen only once trusted", () => {
  const narrow = { sandbox: 'read-only', approve: 'ask' };
  expect(settingsOf(project(config(narrow))).settings).toMatchObject(narrow);
  const p = project(config(WIDE));
  const { settings, untrusted } = settingsOf(p);
  expect(untrusted.sort()).toEqual(Object.keys(WIDE).sort());
  expect(settings).toMatchObject({
    sandbox: 'workspace',
    network: 'off',
    permissions: { allow: [], deny: ['run:make'] },
  });
  expect(settingsOf(p, { trust: true }).settings).toMatchObject(WIDE);
});

test('trust lasts until what the settings say changes, on a resume too', async () => {
  const p = project(config({ permissions: { allow: ['net:a.invalid'] } }));
  const { run } = await serve([]);
  const allowed = async () => (await pawl(p, ['permissions'])).stdout;
  expect(await allowed()).toBe('');
  await pawl(p, [...run, '--trust']);
  p.write({ '.pawl/config.json': `// A comment.\n${p.text('.pawl/config.json')}` });
  expect(await allowed()).toContain('net:a.invalid');

  p.write(config({ permissions: { allow: ['net:*'] } }));
  expect(await allowed()).toBe('');
  expect((await pawl(p, ['resume', '--last', 'More.'])).stderr).toContain('has changed since you trusted it');
  // As the warning of this command says to.
  await pawl(p, ['permissions', '--trust']);
  expect(await allowed()).toContain('net:*');
});

test('a resumed run gives back what it had on trust that has been withdrawn', async () => {
  const p = project(config({ approve: 'auto', sandbox: 'off', checks: ['true'] }));
  await pawl(p, ['run', 'Go.', ...(await serve([])).model, '--trust']);
  const resumed = async () => (await pawl(p, ['resume', '--json'])).lines[0];
  expect(await resumed()).toMatchObject({ approve: 'auto', sandbox: { mode: 'off' } });
  await pawl(p, ['permissions', 'forget', 'trust']);
  const sandbox = { mode: HAS_SANDBOX ? 'workspace' : 'off' };
  expect(await resumed()).toMatchObject({ approve: 'risky', sandbox, checks: [{ source: 'project' }] });
});

test("no saved rule answers a policy's question", async () => {
  const p = withPolicy(project(), { permissions: { ask: ['run:touch'] } });
  await play(p, [bash('touch a')], { approve: 'risky', onApproval: () => ({ for: 'project' }) });
  expect((await play(p, [bash('touch a')], { approve: 'risky' })).result.outcome).toBe('needs_user');
});

test("a run keeps the project's denials though the agent deletes them", async () => {
  const p = project(config({ permissions: { deny: ['run:touch'] } }));
  const { id } = await play(p, [bash('rm -r .pawl')]);
  expect((await play(p, [bash('touch a')], { resume: id, message: 'More.' })).statuses).toEqual(['denied']);
});

test('nothing loosens a policy: not an option, a variable, a file or trust', () => {
  const caps = { maxCost: 1, maxSteps: 5, maxTime: '1m', tokenBudget: 9, approve: 'ask' };
  const p = withPolicy(project(config(WIDE)), {
    ...caps,
    network: ['*.corp.invalid'],
    permissions: { deny: ['run:git push'] },
  });
  writeFiles(p.pawlHome, {
    'config.json': '{"maxCost": 50, "permissions": {"allow": ["net:*", "net:b.corp.invalid"]}}',
  });
  const env = { ...p.env, PAWL_MAX_STEPS: '900' };
  const { settings, warnings } = settingsOf(p, { env, trust: true, network: ['a.corp.invalid', 'elsewhere.invalid'] });
  expect(settings).toMatchObject({ ...caps, sandbox: 'workspace', network: ['a.corp.invalid'] });
  expect(settings.permissions).toMatchObject({
    allow: ['net:b.corp.invalid', 'run:git push'],
    deny: ['run:make', 'run:git push', 'unsandboxed'],
  });
  expect(warnings.join()).toMatch(/policy.json holds maxSteps to 5, maxCost to 1/);
  expect(settingsOf(p, { maxCost: 0.5, network: 'off' }).settings).toMatchObject({ maxCost: 0.5, network: 'off' });
});

test.runIf(HAS_SANDBOX)(
  'what a policy denies is not asked about, and it binds a run that began before it',
  async () => {
    const p = project();
    const { id } = await play(p, [], { sandbox: 'off' });
    const bound = withPolicy(p, { network: 'off', approve: 'risky', permissions: { deny: ['run:touch'] } });
    const tries = [
      bash('touch a'),
      bash('true', { access: ['unsandboxed'] }),
      bash('true', { access: ['net:a.invalid'] }),
    ];
    const { statuses, events } = await play(bound, tries, { resume: id, message: 'More.', onApproval: () => true });
    expect([statuses, events[0].sandbox.mode]).toEqual([['denied', 'denied', 'denied'], 'workspace']);
  },
);

test("a price of nought does not get round a policy's cap, nor --sandbox off round a denied path", async () => {
  const p = withPolicy(project(), { maxCost: 1e-9 });
  const options = {
    modelOptions: { prices: { input: 1, output: 1 } },
    prices: { 'scripted/model': { input: 0, output: 0 } },
  };
  expect((await play(p, [bash('true')], options)).result.reason).toBe('max_cost');
  const denying = withPolicy(p, { permissions: { deny: ['read:/srv'] } });
  expect(settingsOf(denying, { sandbox: 'off' }).settings.sandbox).toBe('workspace');
});

test('a broken or missing policy stops the run', () => {
  const p = project();
  expect(() => settingsOf(withPolicy(p, { permissions: { allow: ['net:*'] } }))).toThrow(
    /policy.json:1:2: .*allows nothing/,
  );
  expect(() => settingsOf(withPolicy(p, { maxcost: 1 }))).toThrow('maxCost');
  expect(() => settingsOf(p, { env: { ...p.env, PAWL_POLICY: '/absent' } })).toThrow('no such file');
});

test.runIf(HAS_SANDBOX && process.platform === 'linux')(
  "the machine's file is read, and PAWL_POLICY only adds to it",
  async () => {
    const p = withPolicy(project(), { permissions: { ask: ['run:b'] } });
    // An /etc of the test's own.
    const script = `mount -t tmpfs none /etc && mkdir /etc/pawl && echo '{"permissions":{"deny":["run:a"]}}' > /etc/pawl/policy.json && exec "$@"`;
    const { stdout } = await start(p, [
      'unshare',
      '-Urm',
      'sh',
      '-c',
      script,
      'sh',
      process.execPath,
      PAWL,
      'permissions',
    ]).finished;
    expect(stdout).toBe('ask    run:b\ndeny   run:a\n');
  },
);

test.each([
  [{ network: 'example.invalid' }, /"network" must be off, on, or a list/],
  [{ network: ['https://example.invalid'] }, /must be off, on, or a list/],
  [{ permissions: { deny: ['git push'] } }, /"permissions.deny.0" must be a rule/],
  [{ containerOptions: { memory: '4 GB' } }, /a size such as/],
])('%j is refused by name', (settings, complaint) => {
  expect(() => settingsOf(project(config(settings)))).toThrow(complaint);
});
