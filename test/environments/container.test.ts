import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Boundary } from '../../src/environments/boundary.ts';
import { splitNotes } from '../../src/environments/container/command-output.ts';
import { openContainer } from '../../src/environments/container/open-container.ts';
import { type Project, project, writeFiles } from '../support/project.ts';
import { begin, boundaryOf, CONTAINER, run } from './conformance-open.ts';
import { standInEngine } from './container-engines.ts';

interface Case {
  where?: Project;
  boundary?: Partial<Boundary>;
  options?: object;
  given?: object;
}

function attempt({ where = project(), boundary, options, given }: Case = {}) {
  const engine = standInEngine(where, given);
  const opening = openContainer(boundaryOf(where, boundary), { ...CONTAINER, ...options });
  onTestFinished(async () => (await opening.catch(() => undefined))?.close());
  return { where, engine, opening };
}

async function open(how?: Case) {
  const { where, engine, opening } = attempt(how);
  const environment = await opening;
  const flags = engine.calls().find(([, verb]) => verb === 'run') ?? [];
  const mounts = flags
    .filter((flag) => flag.startsWith('--mount=') && !flag.includes(rgPath))
    .map((flag) => flag.replace(/^--mount=type=|source=\/(?!dev).*,(?="?target)/g, '').replace(`${where.base}/`, ''));
  return { where, engine, environment, flags, mounts };
}

const USER = `--user=${process.getuid?.()}:${process.getgid?.()}`;

describe.runIf(process.platform === 'linux')('a container, on a stand-in engine', () => {
  test('is started once, with limits and without rights', async () => {
    const { where, flags, environment, engine } = await open();
    expect(flags).toEqual(
      expect.arrayContaining([
        ...['--memory=256m', '--memory-swap=256m', '--cpus=1', '--pids-limit=128', '--pull=never', '--network=none'],
        ...['--cap-drop=ALL', '--security-opt=no-new-privileges', USER],
        `--mount=type=bind,source=${where.dir},target=${where.dir}`,
        `--mount=type=bind,source=${rgPath},target=${rgPath},ro`,
      ]),
    );
    await Promise.all([run(environment, 'true'), environment.stat('/'), environment.stat('/')]);
    const verbs = engine.calls().map(([, verb]) => verb);
    expect(verbs.slice(verbs.indexOf('run'))).toEqual(['run', 'exec', 'exec']);
  });

  test.each([
    [{ rootless: true }, 'docker', ['--user=0:0']],
    [{ rootless: true, is: 'podman' }, 'podman', ['--userns=keep-id', USER]],
    [{ down: ['docker'] }, 'podman', [USER]],
  ])('fits the engine that answers: %j', async (given, name, user) => {
    const { environment, flags } = await open({ given });
    expect([environment.confinement?.name, flags.filter((flag) => flag.startsWith('--user'))]).toEqual([name, user]);
  });

  test('never runs an engine that lies in the workspace', async () => {
    const where = project({ 'bin/docker': '#!/bin/sh\n: >"$0.ran"' });
    where.sh('chmod +x bin/docker');
    const opening = openContainer(boundaryOf(where, { env: { PATH: where.at('bin') } }), CONTAINER);
    await expect(opening).rejects.toThrow('A container needs docker or podman on PATH');
    mkdirSync(join(where.base, 'links'));
    symlinkSync(where.at('bin/docker'), join(where.base, 'links/docker'));
    const linked = openContainer(boundaryOf(where, { env: { PATH: join(where.base, 'links') } }), CONTAINER);
    await expect(linked).rejects.toThrow('A container needs docker or podman on PATH');
    expect(where.sh('ls bin ../links')).not.toContain('.ran');
  });

  test('keeps its own complaints out of the output, however late the engine brings them', async () => {
    const where = project({ 'bin/mkdir': '#!/bin/sh\necho "mkdir: Permission denied" >&2; exit 1' });
    where.sh('chmod +x bin/mkdir');
    const given = { lateErrors: true, home: '/', path: `${where.at('bin')}:/usr/bin:/bin` };
    const command = await begin((await open({ where, given })).environment, 'echo $HOME >&2');
    await command.ended;
    expect(command.output()).toBe('/tmp/home\n');
  });

  test.each<[Case, string, RegExp]>([
    [{ given: { down: ['docker', 'podman'] } }, 'environment', /Cannot connect.*\n.*`docker info`/],
    [{ options: { image: 'other:1' } }, 'usage', /docker pull other:1/],
    [{ options: { image: '--privileged' } }, 'usage', /not the name of an image/],
    [{ options: { memory: '0' } }, 'usage', /memory limit/],
    [{ options: { cpus: 0 } }, 'usage', /CPU limit/],
    [{ options: { pids: -1 } }, 'usage', /process limit/],
    [{ given: { path: '/nowhere' } }, 'usage', /test-image has no bash/],
    [
      { given: { warning: 'WARNING: no memory limit capabilities. Limitation discarded.' } },
      'environment',
      /cannot enforce/,
    ],
    [{ boundary: { network: ['pypi.org'] } }, 'usage', /list of hosts.*--network on or off/],
    [{ boundary: { network: 'on', deny: ['net:example.com'] } }, 'usage', /denies example.com/],
    [{ boundary: { access: ['read:/usr'] } }, 'usage', /cannot mount \/usr/],
  ])('is refused, with the next step: %j', async (how, kind, message) => {
    const { opening, engine } = attempt(how);
    await expect(opening).rejects.toMatchObject({ kind, message: expect.stringMatching(message) });
    expect(engine.containers()).toEqual([]);
  });

  test('names the programs that an image lacks', async () => {
    const where = project();
    symlinkSync('/bin/bash', join(where.home, 'bash'));
    await expect(attempt({ where, given: { path: where.home } }).opening).rejects.toThrow('has no base64, cat,');
  });

  test('mounts a path with commas, colons and quotes, and refuses one with a line break', async () => {
    const where = project({ 'a,ro:"b"/file': '', 'a\nb/file': '' });
    const { mounts } = await open({ where, boundary: { root: where.at('a,ro:"b"') } });
    expect(mounts).toEqual([expect.stringContaining('"target=work/a,ro:""b"""')]);
    await expect(attempt({ where, boundary: { root: where.at('a\nb') } }).opening).rejects.toThrow('no line break');
  });

  test('covers what is protected or hidden, and pins the folders above it', async () => {
    const where = project({ 'conf/a.key': 'secret' }, { git: true });
    writeFiles(where.home, { '.ssh/id': 'secret' });
    mkdirSync(join(where.base, 'out'));
    const { mounts, environment } = await open({
      where,
      options: { engine: 'podman' },
      boundary: {
        pawlFolders: [where.at('state')],
        access: [`read:${where.home}`, `read:${where.at('state/output')}`, `write:${where.base}/out`],
        deny: [`read:${where.dir}/**/*.key`],
      },
    });
    expect(mounts.sort()).toEqual([
      'bind,source=/dev/null,target=work/conf/a.key,ro',
      'bind,target=home,ro',
      'bind,target=out',
      'bind,target=work',
      'bind,target=work/.git',
      'bind,target=work/.git/config,ro',
      'bind,target=work/.git/hooks,ro',
      'bind,target=work/conf',
      'bind,target=work/state/output,ro',
      'tmpfs,target=home/.ssh,ro,notmpcopyup',
      'tmpfs,target=work/state,ro,notmpcopyup',
    ]);
    const paths = [where.at('x'), where.at('.git/hooks/x'), where.at('later.key'), '/tmp/x', '/opt/x'];
    expect(paths.map((path) => environment.confinement?.accessTo(path))).toEqual([
      ...['writable', 'protected', 'hidden', 'private', 'read-only'],
    ]);
    symlinkSync('conf/a.key', where.at('link'));
    await expect(environment.readFile(where.at('link'))).rejects.toMatchObject({ code: 'EACCES' });
    await expect(environment.writeFile(where.at('.git/hooks/x'), Buffer.of())).rejects.toMatchObject({ code: 'EROFS' });
  });

  test('mounts the workspace read-only in read-only mode, and has a network when asked', async () => {
    const { mounts, flags } = await open({ boundary: { mode: 'read-only', network: 'on' } });
    expect([mounts, flags.includes('--network=none')]).toEqual([['bind,target=work,ro'], false]);
  });

  test('takes back a file that would point git at other hooks', async () => {
    const { where, environment } = await open({ where: project({}, { git: true }) });
    await run(environment, 'echo ../evil >.git/commondir');
    expect(where.text('.git/commondir')).toBeUndefined();
  });

  test('runs nothing more once the host has replaced a protected file', async () => {
    const { where, environment } = await open({ where: project({}, { git: true }) });
    where.sh('git commit -q --allow-empty -m More');
    expect((await run(environment, 'true')).code).toBe(0);
    where.sh('git config a.b c');
    await expect(run(environment, 'true')).rejects.toThrow(/config was replaced outside.*Resume/);
  });

  test('gets the user’s variables and git name, but none that describe the host', async () => {
    const where = project();
    Object.assign(where.env, { MODE: 'kept-value', API: 'http://x/y', JAVA_HOME: 'x', VIRTUAL_ENV: '/opt/venv' });
    const { environment, engine } = await open({ where });
    const { output } = await run(
      environment,
      'echo $PATH $MODE $API $GIT_AUTHOR_NAME $JAVA_HOME $VIRTUAL_ENV $TMPDIR $LANG',
    );
    expect(output).toBe('/usr/bin:/bin kept-value http://x/y Test\n');
    expect(JSON.stringify(engine.calls())).not.toContain('kept-value');
  });

  test('cannot be widened, and says what to do instead', async () => {
    const { where, environment } = await open();
    const widened = (rule: string) => run(environment.confinement?.widen([rule]) ?? environment, 'echo ran');
    for (const rule of ['net:pypi.org', `write:${where.home}`, `read:${where.home}`, 'unsandboxed']) {
      await expect(widened(rule)).rejects.toThrow(`cannot be given ${rule}. Do without, or ask the user`);
    }
    expect((await widened(`write:${where.at('file')}`)).output).toBe('ran\n');
  });

  test('fails clearly once the container has gone', async () => {
    const { where, environment, engine } = await open();
    where.sh(`docker rm --force ${engine.containers()[0]}`);
    await expect(run(environment, 'true')).rejects.toThrow(/Could not start bash in the container: No such container/);
    await expect(environment.stat(where.dir)).rejects.toThrow(/out of reach.*\nResume the run/);
  });
});

test('notes are taken out of the output however it is cut', () => {
  const bytes = fc.array(fc.constantFrom(0xff, 0x6d, 0x0a, 0x30)).map((codes) => Buffer.from(codes));
  fc.assert(
    fc.property(bytes, bytes, fc.array(fc.nat(9)), (before, after, sizes) => {
      let seen = '';
      const { push, flush } = splitNotes(
        'mk',
        (value) => (seen += `<${value}>`),
        (chunk) => (seen += chunk.toString('hex')),
      );
      let rest = Buffer.concat([before, Buffer.from('\xffmk0000000137\n', 'latin1'), after]);
      for (const size of [...sizes, Infinity]) {
        push(rest.subarray(0, size));
        rest = rest.subarray(size);
      }
      flush();
      expect(seen).toBe(`${before.toString('hex')}<137>${after.toString('hex')}`);
    }),
  );
});
