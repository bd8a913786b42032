// Other makers' agents run only where there is no network but loopback.
import { spawnSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';

export const isIsolated = () => Object.keys(networkInterfaces()).join() === 'lo';

/** Runs a script in a new network namespace, and gives what it printed. Its progress and errors are shown. */
export function runIsolated(script, args) {
  const flags = process.getuid() === 0 ? '--net' : '--net --map-root-user';
  const line = `exec unshare ${flags} sh -c 'ip link set lo up && exec "$@"' sh "$@"`;
  const { status, stdout } = spawnSync('sh', ['-c', line, 'sh', process.execPath, script, ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
    encoding: 'utf8',
  });
  if (status === 0) return stdout;
  console.error('Nothing was measured. This needs `unshare`, `ip`, and the right to make a network namespace.');
  return process.exit(status === null ? 130 : 1);
}
