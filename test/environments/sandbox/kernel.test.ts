import { expect, test } from 'vitest';
import { plainlyAllowsNamespaces } from '../../../src/environments/sandbox/back-ends/kernel.ts';

const HOST: Record<string, string> = {
  'self/status': 'Seccomp:\t0\nSeccomp_filters:\t0',
  'self/uid_map': '0          0 4294967295',
  'self/mountinfo': '26 1 0:24 / /proc rw - proc proc rw\n27 26 0:25 / /proc/sys/fs/binfmt_misc rw - autofs x rw',
  ...Object.fromEntries(['mnt', 'net', 'pid', 'user'].map((kind) => [`sys/user/max_${kind}_namespaces`, '1000'])),
};
const allows = (changes: object, privileged = false) =>
  plainlyAllowsNamespaces(privileged, (name) => ({ ...HOST, ...changes })[name]);

test('an ordinary host needs no trial, and root is not bound by what limits other users', () => {
  expect(allows({})).toBe(true);
  expect(allows({ 'sys/kernel/apparmor_restrict_unprivileged_userns': '1' }, true)).toBe(true);
});

test.each([
  ['self/status', 'Seccomp:\t2'],
  ['self/status', undefined],
  ['self/uid_map', '0 1000 1'],
  ['self/attr/current', 'docker-default (enforce)'],
  ['self/mountinfo', '30 26 0:5 /null /proc/kcore rw - tmpfs tmpfs rw'],
  ['sys/user/max_user_namespaces', '0'],
  ['sys/user/max_net_namespaces', undefined],
  ['sys/kernel/unprivileged_userns_clone', '0'],
  ['sys/kernel/apparmor_restrict_unprivileged_userns', '1'],
])('%s as %j calls for a trial', (name, text) => {
  expect(allows({ [name]: text })).toBe(false);
});
