// What Linux says of this process's rights and mounts, read without starting another.
import { readFileSync } from 'node:fs';
import { attempt } from '../../../core/errors.ts';

const CAP_SYS_ADMIN = 1n << 21n;

/** Gives a file under /proc, or nothing where this kernel has no such file. */
type ReadProc = (name: string) => string | undefined;

const readProc: ReadProc = (name) => attempt(() => readFileSync(`/proc/${name}`, 'latin1').trim());

export function mayMount(): boolean {
  const bits = process.getuid?.() === 0 && /^CapEff:\s*(\w+)/m.exec(readProc('self/status') ?? '')?.[1];
  return Boolean(bits) && (BigInt(`0x${bits}`) & CAP_SYS_ADMIN) !== 0n;
}

/** True on an ordinary host. False wherever something might forbid namespaces: a container, a filter, a setting. */
export function plainlyAllowsNamespaces(privileged: boolean, read = readProc): boolean {
  const isUnconfined =
    /^Seccomp:\s*0$/m.test(read('self/status') ?? '') &&
    /^0\s+0\s+4294967295$/.test(read('self/uid_map') ?? '') &&
    /unconfined/.test(read('self/attr/current') ?? 'unconfined') &&
    // Container engines cover parts of /proc, and a new one can then not be mounted.
    !/ \/proc\/(?!sys\/fs\/binfmt_misc )/.test(read('self/mountinfo') ?? '');
  const kinds = ['mnt', 'net', 'pid', ...(privileged ? [] : ['user'])];
  const hasRoom = kinds.every((kind) => Number(read(`sys/user/max_${kind}_namespaces`)) > 0);
  const isRestricted = () =>
    read('sys/kernel/unprivileged_userns_clone') === '0' ||
    read('sys/kernel/apparmor_restrict_unprivileged_userns') === '1';
  return isUnconfined && hasRoom && (privileged || !isRestricted());
}

/** The host's mounts with such options, but for those that the sandbox replaces. */
export function mountPoints(wanted: RegExp): string[] {
  return readFileSync('/proc/self/mountinfo', 'utf8')
    .split('\n')
    .map((line) => line.split(' '))
    .filter(([, , , , path = '', options = '']) => wanted.test(options) && !/^\/(proc|dev)(\/|$)/.test(path))
    .map(([, , , , path = '']) =>
      path.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))),
    );
}
