// PostgreSQL and Temporal on loopback, from where scripts/install-fleet-servers.sh puts them.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const IS_ROOT = process.getuid() === 0;
const cache = IS_ROOT ? '/var/cache' : join(userInfo().homedir, '.cache');
const PREFIX = process.env.PAWL_TEST_FLEET_SERVERS || join(cache, 'pawl-fleet-servers');
const PATIENCE_MS = Number(process.env.PAWL_TEST_PATIENCE_MS ?? 120_000);

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** Gives the first truthy result of `look`. */
export async function until(what, look, patienceMs = PATIENCE_MS) {
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await sleep(50)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what} after ${patienceMs / 1000} s.`);
}

/** A program that can be stopped and started again, and does not outlive this one. Its output goes to `log`. */
export function program(log, [command, ...args], { isReady, stopWith = 'SIGTERM', ...options }) {
  let [child, exited, from] = [];
  const said = () => fs.readFileSync(log).toString('utf8', from);
  const signal = (name) => child?.kill(name);
  const atExit = () => signal('SIGCONT') && signal(stopWith);
  async function stop(name = stopWith) {
    signal(name);
    signal('SIGCONT');
    return exited;
  }
  const title = basename(log, '.log');
  async function start() {
    const fd = fs.openSync(log, 'a', 0o600);
    from = fs.fstatSync(fd).size;
    // In a group of its own, so that Ctrl+C does not stop the database before those who use it.
    const started = spawn(command, args, { stdio: ['ignore', fd, fd], detached: true, ...options });
    fs.closeSync(fd);
    child = started;
    process.on('exit', atExit);
    exited = once(started, 'exit').then(([code]) => process.off('exit', atExit) && code);
    await until(`${title} to start (see ${log})`, () => {
      if (started.exitCode !== null) throw new Error(`${title} did not start:\n${said()}`);
      return started.signalCode || isReady(said());
    });
  }
  return { start, stop, signal, said, log, pid: () => child.pid };
}

export const areInstalled = () => fs.existsSync(join(PREFIX, '.complete'));

export function installed(name) {
  if (areInstalled()) return join(PREFIX, 'bin', name);
  throw new Error(`Temporal and PostgreSQL are not in ${PREFIX}. Run scripts/install-fleet-servers.sh`);
}

/** PostgreSQL refuses to run as root, so root runs it as nobody. */
function postgresUser(folder) {
  if (!IS_ROOT) return {};
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' })));
  fs.chownSync(folder, uid, gid);
  const closed = [folder, PREFIX].find((path) => spawnSync('test', ['-x', path], { uid, gid }).status);
  if (closed)
    throw new Error(`As root, PostgreSQL runs as nobody, who cannot reach ${closed}. Choose a folder under /var.`);
  return { uid, gid };
}

/** What is in `folder` from an earlier start is kept. */
export async function startPostgres(folder) {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const [bin, user] = [dirname(installed('postgres')), postgresUser(folder)];
  const [data, passwordFile] = [join(folder, 'data'), join(folder, 'password')];
  const options = { ...user, cwd: folder, env: { PATH: '/usr/bin:/bin', TZ: 'GMT' } };
  if (!fs.existsSync(data)) {
    fs.writeFileSync(passwordFile, randomBytes(16).toString('hex'), { mode: 0o600 });
    if (user.uid) fs.chownSync(passwordFile, user.uid, user.gid);
    const flags = [
      '--username=pawl',
      `--pwfile=${passwordFile}`,
      '--auth=scram-sha-256',
      '--encoding=UTF8',
      '--no-locale',
    ];
    execFileSync(join(bin, 'initdb'), [...flags, '--no-sync', data], { ...options, stdio: 'pipe' });
  }
  const [port, password] = [await freePort(), fs.readFileSync(passwordFile, 'utf8')];
  const server = program(
    `${folder}.log`,
    [join(bin, 'postgres'), '-D', data, '-h', '127.0.0.1', '-p', port, '-k', ''],
    {
      ...options,
      stopWith: 'SIGINT',
      isReady: (said) => said.includes('ready to accept connections'),
    },
  );
  await server.start();
  return { ...server, port, password, url: `postgres://pawl:${password}@127.0.0.1:${port}/postgres` };
}

/** Temporal's development server, with its state in a file, so that it survives a restart. */
export async function startTemporal(folder) {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const port = await freePort();
  const flags = ['--headless', '--ip', '127.0.0.1', '--port', port, '--db-filename', join(folder, 'temporal.db')];
  const server = program(
    `${folder}.log`,
    [installed('temporal'), 'server', 'start-dev', ...flags, '--sqlite-pragma', 'journal_mode=wal'],
    {
      env: { HOME: folder },
      stopWith: 'SIGKILL',
      isReady: (said) => said.includes(`:${port}`) && /Server: /.test(said),
    },
  );
  // Now and then it panics as it starts, before its history service has a listener.
  await server.start().catch((error) => (server.said().includes('panic:') ? server.start() : Promise.reject(error)));
  return { ...server, address: `127.0.0.1:${port}` };
}
