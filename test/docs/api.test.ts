import { cpSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { libraryTypes } from '../../scripts/api/from-compiler.ts';
import { listApi } from '../../scripts/api/listing.ts';
import { REPOSITORY } from '../support/project.ts';
import { textOf } from './pages.ts';

test('api.txt lists the public API as it is', () => {
  const advice = 'The public API has changed. If all that users rely on still works, rewrite the listing: npm run api';
  expect(listApi(), advice).toBe(textOf('api.txt'));
});

test('the listing of types follows a member that goes, and not a file that moves', () => {
  const root = mkdtempSync(join(tmpdir(), 'package-'));
  for (const path of ['package.json', 'dist/types', 'scripts/api/tsconfig.json'])
    cpSync(join(REPOSITORY, path), join(root, path), { recursive: true });
  symlinkSync(join(REPOSITORY, 'node_modules'), join(root, 'node_modules'));
  const index = join(root, 'dist/types/index.d.ts');
  const exports = readFileSync(index, 'utf8');
  const [, file] = /AgentOptions.* from '(.+)\.ts'/.exec(exports) ?? [];
  const declared = readFileSync(join(root, 'dist/types', `${file}.d.ts`), 'utf8');
  const moved = join(root, 'dist/types', `${file}-moved.d.ts`);

  const before = libraryTypes(root);
  writeFileSync(moved, declared);
  writeFileSync(join(root, 'dist/types', `${file}.d.ts`), `export * from './${file.split('/').at(-1)}-moved.ts';`);
  expect(libraryTypes(root)).toEqual(before);

  writeFileSync(moved, declared.replace(/^ +cwd\?: string;$/m, ''));
  const options = (listed: typeof before) => listed.declarations.find((text) => text.startsWith('type AgentOptions '));
  expect(options(before)).toContain('  cwd?: string\n');
  expect(options(libraryTypes(root))).toBe(options(before)?.replace('  cwd?: string\n', ''));
});
