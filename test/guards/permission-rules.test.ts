import { afterAll, describe, expect, test, vi } from 'vitest';
import type { Check } from '../../src/core/outcome.ts';
import { NEW_RUN } from '../../src/core/run-state.ts';
import { judgeCheck, ruleProblem } from '../../src/guards/permission.ts';
import { type Changes, makeProject } from './permission-data/project.ts';

const { judge, permissions, workspace, remove } = makeProject();
afterAll(remove);

const typeOf = async (command: string, changes: Changes) => (await judge(command, changes)).type;
const NO_SANDBOX = { confinement: undefined };

describe('order', () => {
  const rule = 'run:make deploy';
  const grants = [{ rule }];

  test('deny, then a grant, then ask, then allow, then the mode', async () => {
    const all = { deny: [rule], grants, ask: [rule], allow: [rule], mode: 'ask' as const };
    const verdict = (changes: Changes) => judge('make deploy', { ...all, ...changes });
    expect(await verdict({})).toMatchObject({ type: 'refuse', why: expect.stringContaining(rule) });
    expect(await verdict({ deny: [] })).toMatchObject({ clearance: { by: `grant ${rule}` } });
    expect(await verdict({ deny: [], grants: [] })).toMatchObject({ type: 'ask', question: { rules: [rule] } });
    expect(await verdict({ deny: [], grants: [], ask: [] })).toMatchObject({ clearance: { by: `rule ${rule}` } });
    expect(await verdict({ deny: [], grants: [], ask: [], allow: [] })).toMatchObject({ type: 'ask' });
  });

  test('a grant ends at its time', async () => {
    const until = '2030-01-01T00:00:00Z';
    const at = (offset: number) => ({ ask: [rule], grants: [{ rule, until }], now: () => Date.parse(until) + offset });
    expect(await typeOf('make deploy', at(-1))).toBe('continue');
    expect(await typeOf('make deploy', at(0))).toBe('ask');
  });

  test('a part under an ask rule asks after a change of folder, and a denied part outranks it', async () => {
    expect(await typeOf('cd src && make deploy', { ask: [rule], allow: ['run:cd *'] })).toBe('ask');
    expect(await typeOf('make deploy; make wipe', { ask: [rule], deny: ['run:make wipe'] })).toBe('refuse');
  });
});

describe('deny rules', () => {
  const deny = ['run:git push', 'run:cat .env', 'run:make * install'];

  test.each([
    'git push origin main',
    '/usr/bin/git -C src -c a=b push',
    'A=1 nohup git "push"',
    'bash -c "ls; git push"',
    'echo "git push" | sh',
    'git up',
    'make -j 4 install now',
    'f=.env; cat $f',
  ])('refuse %j in every mode', async (command) => {
    for (const mode of ['ask', 'risky', 'auto'] as const) expect(await typeOf(command, { deny, mode })).toBe('refuse');
  });

  test.each(['git pushy', 'echo git push', 'git log push', 'cat .env.example', 'cat *.txt', 'cat "src/$F"'])(
    'leave %j alone',
    async (command) => expect(await typeOf(command, { deny })).toBe('continue'),
  );

  test.each(['cat $FILE', 'cat .e*', 'make $ARGS', '$TOOL', 'echo "'])('may cover %j, so it asks', async (command) => {
    expect(await judge(command, { deny, allow: ['run:*'] })).toMatchObject({ type: 'ask', question: { rules: [] } });
    expect(await typeOf(command, { deny, mode: 'auto' })).toBe('refuse');
  });

  test('a write rule covers a redirection', async () => {
    const changes = { deny: [`write:${workspace}/docs`], ask: [`write:${workspace}/**/*.py`] };
    expect(await typeOf('cd docs && echo x >> guide.md', { ...changes, mode: 'auto' })).toBe('refuse');
    expect(await typeOf('echo x > src/new.py', changes)).toBe('ask');
  });
});

describe('allow rules without a sandbox', () => {
  const allow = [
    'run:npm test',
    'run:git log *',
    'run:CI=1 make',
    'run:npx jest *',
    'run:env *',
    'run:sh',
    'run:echo *',
  ];

  test.each([
    'npm test',
    `'npm' "test" 2>&1 >/dev/null`,
    'git log',
    'git log -n 3 && npm test',
    'CI=1 make',
    'npx jest --ci',
    'env npm test',
    'n=3; git log -n $n',
  ])('cover %j', async (command) => expect(await typeOf(command, { allow, ...NO_SANDBOX })).toBe('continue'));

  test.each([
    'ls',
    'npm test --watch',
    './npm test',
    'make',
    'npm test; make',
    'npm test > out.txt',
    '{ npm test; } >> out.txt',
    '> out.txt',
    'npm test < a.txt',
    'sh <<< "npm test"',
    'NODE_OPTIONS=-r./x npm test',
    'CI=1 A=2 make',
    'PATH=. ; npm test',
    'https_proxy=example.com; npm test',
    'for PATH in .; do npm test; done',
    'env A=1 npm test',
    'env make',
    'echo make | sh',
    'git log $(make)',
    'git log $(git log)',
    'git log "$X"',
    'git -c core.pager=x log',
    'npm() { make; }; npm test',
    `[[ 'a[$(make)]' -eq 1 ]]`,
    `x='a[$(make)]'; echo $((x))`,
    `x='a[$(make)]'; (( x ))`,
    `x='$(make)'; y=\${x@P}`,
  ])('are not stretched to %j', async (command) => expect(await typeOf(command, { allow, ...NO_SANDBOX })).toBe('ask'));

  test('a redirection needs a write rule of its own', async () => {
    const wider = { allow: [...allow, `write:${workspace}`], ...NO_SANDBOX };
    expect(await typeOf('npm test > out.txt', wider)).toBe('continue');
    expect(await typeOf('npm test > elsewhere/out.txt', wider)).toBe('ask');
    expect(await typeOf('echo x > .git/hooks/pre-commit', wider)).toBe('ask');
  });
});

describe('the rules that a question offers', () => {
  test.each([
    ['cd src && git push origin main', {}, ['run:git push origin main']],
    ['git commit --amend -m "a b"', {}, ["run:git commit --amend -m 'a b'"]],
    ['git push && npm publish', {}, ['run:git push', 'run:npm publish']],
    ['git push; rm -rf "$DIR"', {}, []],
    ['bash -c "make && make check"', { mode: 'ask' }, ["run:bash -c 'make && make check'"]],
    ['make > out.txt', { mode: 'ask' }, [`write:${workspace}/out.txt`, 'run:make']],
    ['make > /etc/out', { mode: 'ask' }, []],
  ] as [string, Changes, string[]][])('for %j', async (command, changes, rules) => {
    expect(await judge(command, changes)).toMatchObject({ question: { detail: command, rules } });
  });

  test('a star in the command is no wildcard in the rule', async () => {
    expect(await judge('rm -rf build/*')).toMatchObject({ question: { rules: ["run:rm -rf 'build/*'"] } });
    const grants = [{ rule: "run:rm -rf 'build/*'" }];
    expect(await typeOf('rm -rf build/*', { grants })).toBe('continue');
    expect(await typeOf('rm -rf build/../.git', { grants })).toBe('ask');
    expect(await typeOf('rm -rf build/* .git', { grants })).toBe('ask');
  });
});

describe('ask mode', () => {
  const SIX = 'cd src && ls -la | head -n 3; git status --short && grep -rn main . 2>/dev/null; sed -n 1,5p main.py';

  test('a chain of six commands that only look gives no prompt, in a sandbox', async () => {
    expect(await typeOf(SIX, { mode: 'ask' })).toBe('continue');
    expect(await typeOf(SIX, { mode: 'ask', ...NO_SANDBOX })).toBe('ask');
    const allow = ['cd', 'ls', 'head', 'git status', 'grep', 'sed'].map((start) => `run:${start} *`);
    expect(await typeOf(SIX, { mode: 'ask', allow, ...NO_SANDBOX })).toBe('continue');
  });

  test.each(['find . -name "*.py" | xargs wc -l', 'git -C src branch -a', '[[ -f a.txt ]] && cat a.txt', 'cat $(ls)'])(
    'runs %j',
    async (command) => expect(await typeOf(command, { mode: 'ask' })).toBe('continue'),
  );

  test.each([
    'npm test',
    'rm a.txt',
    'ls > a.txt',
    './ls',
    'LD_PRELOAD=x ls',
    'timeout 5 make',
    'sed -i 1p a.txt',
    'sed -n "w out" a.txt',
    'sort -ro a.txt a.txt',
    'sort $OPTIONS a.txt',
    'uniq a.txt b.txt',
    'rg --pre ./x main',
    'find src -delete',
    'find . -exec make \\;',
    'git diff --output=a.txt',
    'git -c core.pager=x log',
    'git branch topic',
    'git stash',
    `test -v 'a[$(make)]'`,
  ])('asks for %j', async (command) => expect(await typeOf(command, { mode: 'ask' })).toBe('ask'));
});

describe('auto mode', () => {
  test.each(['git push', 'rm -rf build', 'echo "'])('runs %j', async (command) => {
    expect(await typeOf(command, { mode: 'auto' })).toBe('continue');
    expect(await typeOf(command, { mode: 'auto', deny: ['write:/etc'], ...NO_SANDBOX })).toBe('continue');
  });

  test('refuses what an ask rule covers, and says why', async () => {
    expect(await judge('git push', { mode: 'auto', ask: ['run:git push'] })).toEqual({
      type: 'refuse',
      why: expect.stringMatching(/run:git push.*--approve auto/),
    });
  });
});

test('snapshots are consulted only for what would be deleted', async () => {
  const isHeld = vi.fn(async () => true);
  await judge('ls build; git add -A; make > new.txt; echo x >> a.txt; rm /tmp/scratch/x', { isHeld });
  await judge('rm a.txt', { isHeld, mode: 'ask' });
  expect(isHeld).not.toHaveBeenCalled();
  await judge('cd src && rm *.py', { isHeld });
  expect(isHeld.mock.calls.sort()).toEqual([[`${workspace}/src/main.py`], [`${workspace}/src/util.py`]]);
});

test("a repository's git aliases are followed from a folder inside it", async () => {
  expect(await typeOf('git up', { workspace: `${workspace}/src` })).toBe('ask');
  expect(await typeOf('git st', { workspace: `${workspace}/src` })).toBe('continue');
});

describe('checks', () => {
  const verdict = async (source: Check['source'], command: string, changes: Changes = {}) =>
    (await judgeCheck(permissions(changes), { command, source }, NEW_RUN)).type;

  test.each(['given', 'settings'] as const)('one that is %s runs unless it is denied', async (source) => {
    expect(await verdict(source, 'git push; $X', { mode: 'ask', ask: ['run:git'], ...NO_SANDBOX })).toBe('continue');
    expect(await verdict(source, 'make && git push', { deny: ['run:git push'] })).toBe('refuse');
  });

  const others = ['project', 'detected', 'agent', 'workflow'] as const;
  test.each(others)('one from the source %s is judged as a command', async (source) => {
    expect(await verdict(source, 'npm test')).toBe('continue');
    expect(await verdict(source, 'npm test && git push')).toBe('ask');
    expect(await verdict(source, 'npm test', { mode: 'ask' })).toBe('ask');
    expect(await verdict(source, 'npm test', NO_SANDBOX)).toBe('ask');
  });

  test.each(['agent', 'workflow'] as const)('one from the source %s is no way round a rule on bash', async (source) => {
    expect(await verdict(source, 'npm test', { deny: ['tool:bash'] })).toBe('refuse');
  });
});

describe('rule syntax', () => {
  test.each(['unsandboxed', 'run:git push *', "run:echo 'a;b'", 'net:*.example.com:443', 'read:~/x', 'tool:mcp__a__*'])(
    'accepts %j',
    (rule) => expect(ruleProblem(rule)).toBeUndefined(),
  );

  test.each([
    ['git push', 'is not a rule'],
    ['write:', 'nothing after the colon'],
    ['net:https://example.com', 'net:pypi.org'],
    ['read: /etc', 'space'],
    ['run:make && make install', 'its own rule'],
    ["run:echo 'a", 'not closed'],
    ['tool:a b', 'one tool'],
  ])('explains %j', (rule, advice) => expect(ruleProblem(rule)).toContain(advice));
});
