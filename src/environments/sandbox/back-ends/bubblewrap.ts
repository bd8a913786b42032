import { type Launch, rightToMount, stageOverlays, userIds } from './launch.ts';
import { INIT, KEPT_CAPABILITIES, type Mount } from './mounts.ts';

export function bubblewrapCommand({ backEnd, mounts, hostNetwork, argv }: Launch): string[] {
  const { uid, gid } = userIds();
  return [
    backEnd.program,
    ...['--die-with-parent', '--new-session', '--as-pid-1', '--unshare-pid', '--unshare-ipc'],
    ...(hostNetwork ? [] : ['--unshare-net']),
    ...(backEnd.privileged ? [] : ['--unshare-user', '--uid', uid, '--gid', gid]),
    ...['--cap-drop', 'ALL'],
    ...(backEnd.privileged ? KEPT_CAPABILITIES.flatMap((name) => ['--cap-add', `CAP_${name.toUpperCase()}`]) : []),
    ...['--ro-bind', '/', '/'],
    ...mounts.filter(({ path }) => path === '/').flatMap(optionsFor),
    ...['--dev', '/dev', '--proc', '/proc'],
    // Root needs no capability to write the kernel's settings.
    ...(uid === '0' ? ['--remount-ro', '/proc'] : []),
    ...mounts.filter(({ path }) => path !== '/').flatMap(optionsFor),
    // Only now, since the mounts inside them had to make their mount points.
    ...mounts.flatMap(({ type, path }) => (type === 'empty' ? ['--remount-ro', path] : [])),
    ...['--chdir', '/', '--', ...INIT, ...argv],
  ];
}

/** Before 0.11, bubblewrap cannot mount overlays itself. */
export function olderBubblewrapCommand(launch: Launch): string[] {
  const { lines, mounts } = stageOverlays(launch);
  const script = [...lines, 'exec "$@"'].join('\n');
  const namespaces = ['unshare', ...rightToMount(launch.backEnd), '--mount'];
  return [...namespaces, '/bin/sh', '-ec', script, 'sh', ...bubblewrapCommand({ ...launch, mounts })];
}

function optionsFor(mount: Mount): string[] {
  switch (mount.type) {
    case 'bind':
      return [mount.writable ? '--bind' : '--ro-bind', mount.source, mount.path];
    case 'empty':
      return ['--tmpfs', mount.path];
    case 'overlay': {
      const lower = [mount.path, ...(mount.between ? [mount.between] : [])].flatMap((path) => ['--overlay-src', path]);
      return [...lower, '--overlay', mount.upper, mount.work, mount.path];
    }
  }
}
