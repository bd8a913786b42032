import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadInstructions } from '../../src/extensions/instructions.ts';
import { project, writeFiles } from '../support/project.ts';

function load(p: any, folder = '.') {
  const { instructions, warnings } = loadInstructions(p.at(folder), p.pawlHome);
  return { texts: instructions.map(({ text }) => text), warnings };
}

test("the user's file comes first, then one per folder from the root down", () => {
  const files = {
    'AGENTS.md': 'root',
    'CLAUDE.md': 'unused',
    'a/AGENTS.override.md': 'override',
    'a/AGENTS.md': 'unused',
    'a/b/AGENTS.md': ' \n',
    'a/b/CLAUDE.md': 'claude',
    'a/b/c/AGENTS.md': 'too deep',
  };
  const p = project(files, { git: true });
  writeFiles(p.pawlHome, { 'AGENTS.md': 'user' });
  writeFiles(p.base, { 'AGENTS.md': 'outside the repository' });
  expect(load(p, 'a/b')).toEqual({ texts: ['user', 'root', 'override', 'claude'], warnings: [] });
});

test('CLAUDE.md brings its imports, local file and rules, each once', () => {
  const main = 'See @docs/a.md. Not `@docs/code.md`, @nobody or me@docs/code.md';
  const files = { 'CLAUDE.md': main, 'docs/a.md': 'a @../CLAUDE.md', 'docs/code.md': 'no', 'CLAUDE.local.md': 'local' };
  expect(load(project({ ...files, '.claude/rules/x.md': 'rule' })).texts).toEqual([
    main,
    'a @../CLAUDE.md',
    'local',
    'rule',
  ]);
});

test("a project's file cannot pull in one from outside it", () => {
  const p = project({ 'CLAUDE.md': '@../home/other' });
  writeFiles(p.home, { private: 'private', other: 'private' });
  symlinkSync(join(p.home, 'private'), p.at('AGENTS.md'));
  expect(load(p)).toEqual({
    texts: ['@../home/other'],
    warnings: Array(2).fill(expect.stringContaining('outside the project')),
  });
});

test('a file saved by Windows reads the same', () => {
  expect(load(project({ 'AGENTS.md': Buffer.from('\ufeffé\r\nb\r\n', 'utf16le') })).texts).toEqual(['é\nb']);
});

test('past the limit, both the user and the model are told', () => {
  const { texts, warnings } = load(project({ 'AGENTS.md': 'a rule\n'.repeat(6000) }));
  expect(texts[0]).toMatch(/a rule\n\[Cut short. Read AGENTS.md for the rest.\]$/);
  expect(texts[0].length).toBeLessThan(33_000);
  expect(warnings).toEqual([expect.stringContaining('32 KiB')]);
});
