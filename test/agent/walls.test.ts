// Where a run's commands go, and what happens when that place fails.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { remember } from '../../src/agent/settings/machine-state.ts';
import { findBackEnd } from '../../src/environments/sandbox/back-ends/find-back-end.ts';
import { standInEngine } from '../environments/container-engines.ts';
import { bash, call, play, write } from '../support/play.ts';
import { project } from '../support/project.ts';

const hasLandlock = !('problem' in (await findBackEnd(process.env, 'landlock')));

/** Passes the trial at launch, which asks for no overlay or read-only mount, and nothing else. */
function withFickleBubblewrap(p: any, others: string) {
  const bin = join(p.base, 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'bwrap'), '#!/bin/sh\ncase "$*" in *ro-bind*) echo no mounts >&2; exit 1;; esac\n', {
    mode: 0o755,
  });
  symlinkSync('/bin/bash', join(bin, 'bash'));
  return { ...p.env, PATH: others ? `${bin}:${others}` : bin };
}

describe.runIf(process.platform === 'linux')('on Linux', () => {
  test.runIf(hasLandlock)('a bubblewrap that fails after its trial gives way to Landlock', async () => {
    const p = project();
    const env = withFickleBubblewrap(p, p.env.PATH ?? '');
    const { statuses } = await play(p, [bash('echo > inside'), bash('echo > ../outside')], { env });
    expect([statuses, p.text('../outside')]).toEqual([['ok', 'error'], undefined]);
  });

  test('with nothing to turn to, the run ends as an error, runs nothing, and can be resumed', async () => {
    const p = project();
    const env = withFickleBubblewrap(p, '');
    const { id, result } = await play(p, [bash('echo > made')], { env, sandbox: 'workspace' });
    expect(result).toMatchObject({ outcome: 'error', message: expect.stringContaining('no mounts') });
    expect(p.text('made')).toBeUndefined();
    expect((await play(p, [], { resume: id, sandbox: 'off' })).result.changed_files).toEqual(['made']);
  });

  test('in a container, a saved grant does no harm, and what cannot be granted is refused unasked', async () => {
    const p = project();
    standInEngine(p);
    await remember(p.pawlHome, p.dir, () => ({ allow: ['net:a.invalid'] }));
    const replies = [
      bash('echo > made'),
      call('list'),
      bash('true', { access: ['net:b.invalid'] }),
      write('/opt/x', ''),
    ];
    const { result, statuses, events } = await play(p, replies, {
      container: 'test-image',
      approve: 'risky',
      checks: ['true'],
    });
    expect(events[0].sandbox.by).toBe('container test-image');
    expect(statuses).toEqual(['ok', 'ok', 'denied', 'denied']);
    expect(result).toMatchObject({ outcome: 'verified', changed_files: ['made'] });
  });
});
