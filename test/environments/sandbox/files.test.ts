import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { removeFolder } from '../../../src/environments/folders.ts';
import { project, writeFiles } from '../../support/project.ts';
import { onEachBackEnd, sandboxed } from './support.ts';

const bytes = (text: string) => Buffer.from(text);
const read = (path: string) => readFileSync(path, 'utf8');

onEachBackEnd((backEnd) => {
  it('writes only to the workspace and its private folders, through commands, file tools and links', async () => {
    const place = project();
    const outside = join(place.base, "it's, out: $side");
    writeFiles(outside, { 'old.txt': 'old' });
    symlinkSync(outside, place.at('link'));
    const { sh, environment, confinement } = sandboxed(backEnd, place);

    expect(await sh('echo a > a && echo b > /tmp/pawl-note && echo c > /dev/shm/pawl-note && mktemp')).toMatchObject({
      code: 0,
      denials: [],
    });
    expect(place.text('a')).toBe('a\n');
    expect(['/tmp/pawl-note', '/dev/shm/pawl-note'].filter(existsSync)).toEqual([]);
    expect(String(await environment.readFile('/tmp/pawl-note'))).toBe('b\n');

    expect(await sh('echo new > link/old.txt')).toMatchObject({ code: 1, denials: [`write:${outside}/old.txt`] });
    expect(await sh('touch ~/new')).toMatchObject({ code: 1, denials: [`write:${place.home}/new`] });
    for (const attempt of [
      'chmod 777 link/old.txt',
      'rm link/old.txt',
      'ln link/old.txt hard',
      'touch -d 2001-01-01 link/old.txt',
    ]) {
      expect((await sh(attempt)).code, attempt).not.toBe(0);
    }
    await expect(environment.writeFile(place.at('link/old.txt'), bytes('new'))).rejects.toMatchObject({
      code: 'EROFS',
    });
    expect(read(join(outside, 'old.txt'))).toBe('old');

    const large = Buffer.alloc(3_000_000, 'xyz');
    await environment.writeFile(place.at('deep/large'), large);
    expect(large.equals(await environment.readFile(place.at('deep/large')))).toBe(true);
    expect(await environment.stat(place.at('deep/large'))).toMatchObject({ kind: 'file', size: large.length });
    expect(await environment.stat(place.at('none'))).toBeUndefined();
    expect(await environment.realPath(place.at('link/none'))).toBe(join(outside, 'none'));
    await expect(environment.readFile(place.at('none'))).rejects.toMatchObject({ code: 'ENOENT' });
    const paths = [place.at('a'), '/tmp/x', place.at('link/old.txt'), place.pawlHome];
    expect(paths.map(confinement.accessTo)).toEqual(['writable', 'private', 'read-only', 'hidden']);
  });

  it('keeps the workspace as it is in read-only mode', async () => {
    const place = project({ a: 'a' }, { git: true });
    const { sh, environment } = sandboxed(backEnd, place, { mode: 'read-only' });
    expect(await sh('cat a; git status -s; echo b > a')).toMatchObject({
      code: 1,
      denials: [],
    });
    expect((await sh('git tag mark')).code).not.toBe(0);
    await expect(environment.writeFile(place.at('b'), bytes('b'))).rejects.toMatchObject({ code: 'EROFS' });
  });

  it('hides keys and Pawl, even in a workspace that is the home folder, until a grant names them', async () => {
    const place = project();
    writeFiles(place.home, {
      'dotfiles/ssh/id': 'SECRET',
      '.netrc': 'SECRET',
      '.cargo/credentials.toml': 'SECRET',
      '.config/gh/hosts.yml': 'SECRET',
      '.npmrc': 'registry=https://me:SECRET@registry.example/\n//registry.example/:_authToken=SECRET\n',
      'pawl/runs/1/journal': 'SECRET',
      'pawl/runs/1/outputs/1.txt': 'an output',
    });
    symlinkSync('dotfiles/ssh', join(place.home, '.ssh'));
    const access = [`read:${place.pawlHome}/runs/1/outputs`, `read:${place.home}`, `write:${place.pawlHome}/runs`];
    const { sh, shWith, environment } = sandboxed(backEnd, place, { root: place.home, access });

    const { output } = await sh('mv .config moved; mv dotfiles moved; grep -Rsh . .');
    expect(output).not.toContain('SECRET');
    expect(output).toContain('an output');
    expect(output).toContain('registry=https://registry.example/');
    expect(existsSync(join(place.home, 'moved'))).toBe(false);
    await expect(environment.readFile(join(place.home, '.ssh/id'))).rejects.toThrow();
    expect((await sh('cat pawl/runs/1/journal; touch pawl/x pawl/runs/1/outputs/x')).denials).toEqual([]);

    const { denials = [] } = await sh('cat ~/.netrc ~/.ssh/id');
    expect(denials).toEqual([`read:${place.home}/.netrc`, `read:${place.home}/dotfiles/ssh/id`]);
    expect((await shWith(denials, 'cat ~/.netrc ~/.ssh/id')).output).toBe('SECRETSECRET');

    writeFiles(place.home, { '.aws/credentials': 'SECRET' });
    expect((await sh('cat ~/.aws/credentials')).output).not.toContain('SECRET');
  });

  it('reads no hidden file through a link in the workspace, at a name that was a plain file before', async () => {
    const place = project({ 'folder/id': 'plain', last: 'plain' });
    writeFiles(place.home, { '.ssh/id': 'SECRET' });
    const { sh, environment } = sandboxed(backEnd, place);
    const paths = [place.at('folder/id'), place.at('last')];
    for (const path of paths) {
      expect(String(await environment.readFile(path))).toBe('plain');
      expect(await environment.stat(path)).toMatchObject({ size: 5 });
    }
    expect((await sh('rm -r folder last; ln -s ~/.ssh folder; ln -s ~/.ssh/id last')).code).toBe(0);
    for (const path of paths) {
      await expect(environment.readFile(path)).rejects.toThrow();
      expect(await environment.stat(path).catch(() => undefined)).toBeUndefined();
    }
  });

  it("works in a workspace inside Pawl's folder", async () => {
    const place = project();
    writeFiles(place.pawlHome, { 'forks/1/a': 'a', journal: 'SECRET' });
    const { sh } = sandboxed(backEnd, place, { root: join(place.pawlHome, 'forks/1') });
    expect((await sh('cp a b; cat b; cat ../../journal 2>/dev/null')).output).toBe('a');
  });

  it('lets a deny rule win over every grant, and never suggests one against it', async () => {
    const place = project({ 'keys/a.pem': 'SECRET', 'frozen/a': 'a', 'open.txt': 'open' });
    const deny = [`read:${place.dir}/**/*.pem`, `write:${place.dir}/frozen/**`];
    const access = [`read:${place.at('keys/a.pem')}`, `write:${place.at('frozen/a')}`];
    const { sh, environment, confinement } = sandboxed(backEnd, place, { deny, access });
    const result = await sh('cat open.txt keys/a.pem; echo b > frozen/a; mv keys k; mv frozen f');
    expect(result).toMatchObject({ output: expect.stringMatching(/^open/), denials: [] });
    expect(result.output).not.toContain('SECRET');
    expect([place.text('frozen/a'), place.text('keys/a.pem')]).toEqual(['a', 'SECRET']);
    place.write({ 'later.pem': 'SECRET' });
    await expect(environment.readFile(place.at('later.pem'))).rejects.toMatchObject({ code: 'EACCES' });
    expect([place.at('later.pem'), place.at('frozen/b')].map(confinement.accessTo)).toEqual(['hidden', 'protected']);
  });

  it('opens what a write grant names, there or not, and nothing beside it', async () => {
    const place = project();
    const [folder, log, note] = [join(place.base, 'out'), join(place.base, 'log'), join(place.base, 'note')];
    const { sh, shWith, confinement } = sandboxed(backEnd, place);
    await sh('echo shared > /tmp/shared');
    const access = [`write:${folder}`, `write:${log}`];
    const script = 'mkdir -p ../out/deep && cp /tmp/shared ../out/deep && echo line > ../log && touch ../other';
    expect((await shWith(access, script)).denials).toEqual([`write:${place.base}/other`]);
    expect([read(join(folder, 'deep/shared')), read(log)]).toEqual(['shared\n', 'line\n']);
    expect((await sh('touch ../out/more')).code).toBe(1);

    await confinement.widen([`write:${note}`]).writeFile(note, bytes('a note'));
    expect(read(note)).toBe('a note');
    expect((await shWith(['unsandboxed'], 'touch ../other')).code).toBe(0);
    expect(statSync(join(place.base, 'other')).isFile()).toBe(true);
  });

  it('follows no link that a command could have made, from a grant or from PATH', async () => {
    const place = project();
    writeFiles(place.home, { '.ssh/more/id': 'SECRET' });
    place.sh('ln -s ~ out; ln -s ~/.ssh in; ln -s ~/.ssh/more bin');
    const env = { ...place.env, PATH: `${place.at('bin')}:${place.env.PATH}` };
    const { sh } = sandboxed(backEnd, place, { env, access: [`write:${place.at('out')}`, `read:${place.at('in')}`] });
    const { code, output } = await sh('cat ~/.ssh/more/id; touch ~/new');
    expect([code, output]).toEqual([1, expect.not.stringContaining('SECRET')]);
  });

  it("works with folders that are the host's /tmp entries themselves", async () => {
    const [root, pawlHome] = [mkdtempSync('/tmp/pawl-test-'), mkdtempSync('/tmp/pawl-test-')];
    onTestFinished(() => [root, pawlHome].forEach(removeFolder));
    writeFiles(pawlHome, { journal: 'SECRET', 'outputs/1': 'an output' });
    const folders = { root, pawlFolders: [pawlHome], cacheFolder: join(pawlHome, 'caches') };
    const { sh } = sandboxed(backEnd, project(), { ...folders, access: [`read:${pawlHome}/outputs`] });
    expect((await sh('touch a && grep -rh . "$1"', pawlHome)).output).toBe('an output\n');
  });

  it("hides the host's sockets, also later ones, until a write grant opens one", async () => {
    const place = project();
    const { sh, shWith } = sandboxed(backEnd, place);
    await sh('true');
    const path = join(place.base, 'db/socket');
    mkdirSync(join(place.base, 'db'));
    const server = createServer((socket) => socket.end('hello'));
    await once(server.listen(path), 'listening');
    onTestFinished(() => void server.close());
    const client = `node -e 'net.connect(process.argv[1]).on("error", (e) => console.log(e.message)).pipe(process.stdout)' "$1"`;
    const { output, denials = [] } = await sh(client, path);
    expect(output).not.toContain('hello');
    expect(denials).toEqual([`write:${path}`]);
    expect((await shWith(denials, client, path)).output).toBe('hello');
  });
});
