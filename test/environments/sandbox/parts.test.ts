import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { findBackEnd } from '../../../src/environments/sandbox/back-ends/find-back-end.ts';
import { seatbeltCommand } from '../../../src/environments/sandbox/back-ends/seatbelt.ts';
import { startHelper } from '../../../src/environments/sandbox/helper-process.ts';
import { grantsFor, judge, judgeAddress } from '../../../src/environments/sandbox/network/policy.ts';
import { encodeFrame, frameReader } from '../../../src/environments/sandbox/protocol.ts';
import { withoutCredentials } from '../../../src/environments/walls/key-files.ts';
import { project, writeFiles } from '../../support/project.ts';

describe('the network policy', () => {
  const anywhere = { allow: ['*'], deny: [] };
  const guarded = [
    '127.0.0.1',
    '127.9.9.9',
    '0.0.0.0',
    '::1',
    '::',
    '::ffff:7f00:1',
    '169.254.169.254',
    '::ffff:a9fe:a9fe',
    'fe80::1',
    'fd00:ec2::254',
    '192.0.2.7',
  ];

  it.each(guarded)('does not let a wildcard, or an allowed name, lead to %s', (host) => {
    expect(judge(anywhere, { host, port: 80 }, ['192.0.2.7']).type).toBe('refused');
    expect(judgeAddress({ allow: ['a.example'], deny: [] }, { host, port: 80 }, ['192.0.2.7']).type).toBe('refused');
  });

  it('lets them through when they are granted as such', () => {
    const policy = { allow: ['localhost:5432', '169.254.1.1'], deny: [] };
    expect(judgeAddress(policy, { host: '::1', port: 5432 }).type).toBe('allowed');
    expect(judge(policy, { host: '169.254.1.1', port: 80 }).type).toBe('allowed');
    expect(judge(policy, { host: '127.0.0.2', port: 22 })).toEqual({ type: 'refused', grant: 'localhost:22' });
  });

  it("lets a deny rule win, also over an allowed name's address", () => {
    const policy = { allow: ['*.a.example'], deny: ['b.a.example', '10.0.0.1'] };
    expect(['c.a.example', 'b.a.example', 'aa.example'].map((host) => judge(policy, { host, port: 443 }).type)).toEqual(
      ['allowed', 'denied', 'refused'],
    );
    expect(['10.0.0.1', '10.0.0.2'].map((host) => judgeAddress(policy, { host, port: 443 }).type)).toEqual([
      'denied',
      'allowed',
    ]);
  });

  it("asks for a registry's whole family, but for nothing denied or incidental", () => {
    expect(grantsFor({ allow: [], deny: [] }, 'pypi.org')).toEqual(['pypi.org', 'files.pythonhosted.org']);
    expect(grantsFor({ allow: [], deny: ['sum.golang.org'] }, 'proxy.golang.org')).toEqual(['proxy.golang.org']);
    expect(grantsFor({ allow: [], deny: [] }, 'telemetry.nextjs.org')).toEqual([]);
  });
});

describe('the line to the helper', () => {
  it('reads frames however they are cut', () => {
    fc.assert(
      fc.property(fc.array(fc.uint8Array()), fc.integer({ min: 1, max: 60 }), (bodies, size) => {
        const stream = Buffer.concat(bodies.map((body, id) => encodeFrame({ type: 'data', id }, body)));
        const got: Uint8Array[] = [];
        const read = frameReader(1000, (_message, body) => got.push(Uint8Array.from(body)));
        for (let at = 0; at < stream.length; at += size) read(stream.subarray(at, at + size));
        expect(got).toEqual(bodies);
      }),
    );
  });

  it.each([
    ['floods', 'yes', /too large/],
    ['sends no message', String.raw`printf '\0\0\0\4\0\0\0\0null'; cat`, /stopped/],
    ['is silent', 'cat > /dev/null', /did not answer/],
  ])('ends a helper that %s', async (name, script, cause) => {
    const helper = startHelper(['/bin/sh', '-c', script], { PATH: process.env.PATH }, () => {});
    await expect(helper.ask({ type: 'ports' }, { deadlineMs: name === 'is silent' ? 50 : 20_000 })).rejects.toThrow(
      cause,
    );
    await helper.gone;
  });
});

describe.runIf(process.platform === 'linux')('finding a back end', () => {
  it('runs nothing from the workspace or a relative folder, and says what to do', async () => {
    const place = project({ 'bin/bwrap': '#!/bin/sh\n' });
    chmodSync(place.at('bin/bwrap'), 0o755);
    symlinkSync(place.at('bin/bwrap'), join(place.home, 'bwrap'));
    const found = await findBackEnd({ PATH: `${place.at('bin')}:${place.home}:bin:` }, undefined, place.dir);
    expect(found).toEqual({ problem: expect.stringMatching(/bwrap is not on PATH.*unshare.*Install bubblewrap/) });
  });

  it('passes on why one failed', async () => {
    const place = project();
    writeFiles(place.home, { bwrap: '#!/bin/sh\necho no namespaces >&2; exit 1' });
    chmodSync(join(place.home, 'bwrap'), 0o755);
    expect(await findBackEnd({ PATH: place.home }, 'bubblewrap')).toEqual({
      problem: expect.stringContaining('no namespaces'),
    });
  });
});

it("takes the passwords out of Maven's settings, and leaves its mirrors", () => {
  const settings = '<server><password>\nSECRET</password></server><url>https://me:SECRET@m.example/</url>';
  expect(withoutCredentials('/h/.m2/settings.xml', settings)).toBe('<server></server><url>https://m.example/</url>');
});

describe('the Seatbelt profile', () => {
  const root = '/Users/me/a") (allow default) ("';
  const zones = [
    { path: `${root}/.git/hooks`, access: 'protected' },
    { path: root, access: 'writable' },
    { path: '/Users/me/.ssh', access: 'hidden' },
  ] as const;

  function build(hostNetwork: boolean) {
    const command = seatbeltCommand({ program: 'sandbox-exec', zones, hostNetwork, gateway: '/gate', argv: ['node'] });
    const profile = command[2] as string;
    const valueAt = (name: string) => command.find((word) => word.startsWith(`${name}=`))?.slice(name.length + 1);
    return { profile, filled: profile.replace(/\(param "(\w+)"\)/g, (_, name) => `<${valueAt(name)}>`) };
  }

  it('denies by default, and holds no path', () => {
    const { profile } = build(false);
    expect(profile).toMatch(/^\(version 1\)\n\(deny default\)/);
    expect(profile).not.toContain('/Users');
    expect(profile.split('(').length).toBe(profile.split(')').length);
  });

  it('puts inner rules after outer ones, and keeps .git from being renamed', () => {
    const lines = build(false).filled.split('\n');
    const writes = lines
      .filter((line) => line.includes('file-write*'))
      .map((line) => /^\((\w+) .*<(.*)>/.exec(line)?.slice(1));
    expect(writes).toEqual([
      ['deny', '/Users/me/.ssh'],
      ['allow', root],
      ['deny', `${root}/.git/hooks`],
    ]);
    expect(lines).toContain('(deny file-read-data file-read-xattr (subpath </Users/me/.ssh>))');
    expect(lines).toContain(`(deny file-write-unlink (literal <${root}/.git>))`);
  });

  it('opens the network only when it is on', () => {
    expect([false, true].map((on) => build(on).profile.includes('(remote ip "*:*")'))).toEqual([false, true]);
  });
});
