// Runs before every test file. Pawl picks up keys and settings from its environment, so tests get one built from scratch.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, vi } from 'vitest';

const KEPT = /^(PATH|VITEST.*|PAWL_TEST_.*|HF_HUB_.*|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/;

const root = realpathSync(mkdtempSync(join(tmpdir(), 'pawl-test-')));
for (const name of Object.keys(process.env)) {
  if (!KEPT.test(name)) delete process.env[name];
}
Object.assign(process.env, { HOME: mkdtempSync(join(root, 'home-')), TMPDIR: root, LANG: 'C.UTF-8' });
// A process that is ending can still add a file. Node's own retries do not list the folder again.
afterAll(() => vi.waitFor(() => rmSync(root, { recursive: true, force: true }), { timeout: 30_000, interval: 200 }));

fc.configureGlobal({ seed: 20261225 });
