// macOS has no mounts to offer, only rules on paths. Of the rules that match, the last one counts.
import { inOrder, mayWrite, movableAbove, type Zone } from '../../walls/zones.ts';

/** What ordinary programs need. The keychain, Launch Services and Apple events are left out: each is a way out. */
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|stdout|stderr|ptmx|dtracehelper|fd/[0-9]+)$"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.logger" "com.apple.logd" "com.apple.system.notification_center")
  (global-name "com.apple.bsd.dirhelper" "com.apple.trustd.agent" "com.apple.FSEvents"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const HOST_NETWORK = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))`;

export interface SeatbeltLaunch {
  program: string;
  zones: readonly Zone[];
  hostNetwork: boolean;
  /** The socket on which Pawl takes the helper's connections. */
  gateway: string;
  argv: string[];
}

export function seatbeltCommand({ program, zones, hostNetwork, gateway, argv }: SeatbeltLaunch): string[] {
  const paths: string[] = [];
  // As a parameter, a path stays text whatever it holds.
  const parameter = (path: string) => `(param "P${paths.push(path) - 1}")`;
  // Rules follow names, so renaming a folder would carry what is in it out of its rule.
  const pinned = new Set(zones.flatMap((zone) => movableAbove(zones, zone)));
  const rules = inOrder(zones).flatMap((zone) => {
    const place = `(subpath ${parameter(zone.path)})`;
    return [
      `(${zone.access === 'hidden' ? 'deny' : 'allow'} file-read-data file-read-xattr ${place})`,
      `(${mayWrite(zone) ? 'allow' : 'deny'} file-write* file-link network-bind network-outbound ${place})`,
    ];
  });
  const profile = [
    BASE,
    ...(hostNetwork ? [HOST_NETWORK] : []),
    ...rules,
    ...[...pinned].map((path) => `(deny file-write-unlink (literal ${parameter(path)}))`),
    `(allow network-outbound (literal ${parameter(gateway)}))`,
  ];
  return [program, '-p', profile.join('\n'), ...paths.flatMap((path, index) => ['-D', `P${index}=${path}`]), ...argv];
}
