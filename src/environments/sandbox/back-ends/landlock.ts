// Landlock can only allow: it cannot hide a key or protect .git/hooks inside what it allows. So util-linux builds the
// same mounts that bubblewrap would, and Landlock then confines writes a second time and forbids any further mount.

import { mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { shellQuote } from '../../../core/format.ts';
import { isWithin } from '../../../core/rules.ts';
import { statOf } from '../../host-files.ts';
import type { BackEnd } from './find-back-end.ts';
import { mountPoints } from './kernel.ts';
import { type Launch, rightToMount, shellLine, stageOverlays, userIds } from './launch.ts';
import { INIT, KEPT_CAPABILITIES, type Mount } from './mounts.ts';

const DEVICES = ['null', 'zero', 'full', 'random', 'urandom', 'tty'];
const SYSTEM_PROGRAMS = 'PATH="$PATH:/usr/sbin:/sbin"';
// A small system may lack `ip`, but seldom Perl as well. 0x8914 is SIOCSIFFLAGS.
const LOOPBACK_UP = `ip link set lo up 2>/dev/null ||
  perl -e 'socket(S, 2, 2, 0); ioctl(S, 0x8914, $up = pack("a16 s x22", "lo", 1)) or die "loopback: $!"'`;

/** Uses each thing that a real start needs of the kernel. */
export function landlockTrial(backEnd: BackEnd): string[] {
  const confined = shellLine(...dropRights(backEnd), backEnd.program, '--probe');
  const script = [SYSTEM_PROGRAMS, LOOPBACK_UP, 'hash pivot_root', 'mount -n -t proc proc /proc', `exec ${confined}`];
  return [...namespaces(backEnd, false), '/bin/sh', '-ec', script.join('\n')];
}

export function landlockCommand(launch: Launch): string[] {
  const { backEnd, hostNetwork, scratch, argv } = launch;
  const { lines, mounts } = stageOverlays(launch);
  const top = mkdtempSync(join(scratch, 'root-'));
  const hostMounts = mountPoints(/^rw/);
  const mount = (...words: string[]) => shellLine('mount', '-n', ...words);
  const remount = (path: string, options: string) => mount('-o', `remount,bind,${options}`, join(top, path));

  function linesFor(step: Mount, index: number): string[] {
    const target = join(top, step.path);
    const around = mounts.slice(0, index).findLast(({ path }) => isWithin(path, step.path));
    const folder = statOf(step.type === 'bind' ? step.source : step.path)?.isDirectory();
    const point = folder
      ? shellLine('mkdir', '-p', target)
      : `${shellLine('mkdir', '-p', dirname(target))}; :>${shellQuote(target)}`;
    const prepare = around?.type === 'empty' || dirname(step.path) === '/dev' ? [point] : [];
    if (step.type !== 'bind') return [...prepare, mount('-t', 'tmpfs', '-o', 'mode=755', 'tmpfs', target)];
    const bind = mount('--rbind', step.source, target);
    if (step.writable) return [...prepare, bind];
    // Being read-only is not inherited. A mount that is out of reach cannot be changed, and Landlock still covers it.
    const inner = hostMounts.filter((path) => path !== step.source && isWithin(step.source, path));
    const frozen = inner.map(
      (path) => `${remount(join(step.path, path.slice(step.source.length)), 'ro,nodev')} 2>/dev/null || :`,
    );
    return [...prepare, bind, remount(step.path, 'ro,nodev'), ...frozen];
  }

  const whole = mounts.find(({ path }) => path === '/') ?? { type: 'bind', path: '/', source: '/', writable: false };
  const writable = mounts.flatMap((step) => (step.type === 'bind' && step.writable ? [step.path] : []));
  const rules = ['--ro', '/', ...['/dev', '/proc', ...writable].flatMap((path) => ['--rw', path])];
  const script = [
    SYSTEM_PROGRAMS,
    ...(hostNetwork ? [] : [LOOPBACK_UP]),
    ...lines,
    ...linesFor(whole, 0),
    `cd ${shellQuote(top)}`,
    // Root needs no capability to write the kernel's settings.
    mount('-t', 'proc', '-o', userIds().uid === '0' ? 'ro' : 'rw', 'proc', 'proc'),
    mount('-t', 'tmpfs', '-o', 'mode=755', 'tmpfs', 'dev'),
    'mkdir dev/pts',
    ...DEVICES.map((name) => `:>dev/${name}; ${mount('--bind', `/dev/${name}`, `dev/${name}`)}`),
    mount('-t', 'devpts', '-o', 'newinstance,ptmxmode=666', 'devpts', 'dev/pts'),
    'ln -s pts/ptmx /proc/self/fd dev; ln -s fd/0 dev/stdin; ln -s fd/1 dev/stdout; ln -s fd/2 dev/stderr',
    ...mounts.flatMap((step, index) => (step === whole ? [] : linesFor(step, index))),
    ...mounts.flatMap(({ type, path }) => (type === 'empty' ? [remount(path, 'ro')] : [])),
    'pivot_root . .; umount -n -l .; cd /',
    `exec ${shellLine(...dropRights(backEnd), backEnd.program, ...rules, '--', ...INIT, ...argv)}`,
  ];
  // In a file, since one argument holds only 128 KB.
  writeFileSync(`${top}.sh`, script.join('\n'));
  return [...namespaces(backEnd, hostNetwork), '/bin/sh', '-e', `${top}.sh`];
}

function namespaces(backEnd: BackEnd, hostNetwork: boolean): string[] {
  const kinds = [...rightToMount(backEnd), '--mount', '--pid', '--ipc', ...(hostNetwork ? [] : ['--net'])];
  return ['setpriv', '--pdeathsig', 'KILL', 'unshare', ...kinds, '--kill-child'];
}

/** Root gives up its capabilities. Anyone else gets their own id back, and none, in a second user namespace. */
function dropRights({ privileged }: BackEnd): string[] {
  const { uid, gid } = userIds();
  if (uid !== '0') return ['unshare', '--user', `--map-user=${uid}`, `--map-group=${gid}`];
  const kept = ['-all', ...(privileged ? KEPT_CAPABILITIES.map((name) => `+${name}`) : [])];
  return ['setpriv', '--inh-caps=-all', `--bounding-set=${kept.join(',')}`];
}
