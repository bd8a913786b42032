import { findBackEnd } from '../../src/environments/sandbox/back-ends/find-back-end.ts';

/** Tests run in the real sandbox. On a machine with none, those about it are skipped and the rest run without. */
export const HAS_SANDBOX = !('problem' in (await findBackEnd(process.env)));
if (!HAS_SANDBOX && process.env.PAWL_TEST_REQUIRE_SANDBOX) throw new Error('These tests need a sandbox.');

export const UNATTENDED = { approve: 'auto', ...(HAS_SANDBOX ? {} : { sandbox: 'off' }) };
export const UNATTENDED_FLAGS = ['--approve', 'auto', ...(HAS_SANDBOX ? [] : ['--sandbox', 'off'])];
