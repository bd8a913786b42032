import { appendFileSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { workspaceFolder } from '../../../src/agent/places.ts';
import { setUp } from '../../../src/agent/setup.ts';
import { openHistory } from '../../../src/apps/tui/input/history.ts';
import { project } from '../../support/project.ts';

function place(p = project(), env = {}) {
  const setup = setUp({ cwd: p.dir, env: { ...p.env, ...env } });
  const open = () => openHistory(setup);
  const path = join(workspaceFolder(setup.folders, setup.project), 'history.jsonl');
  return { p, open, path, add: (text: string, to = open()) => to.add(text, text) };
}

test('the history outlives a conversation, is private, and belongs to its project', async () => {
  const { p, open, path, add } = place();
  for (const text of ['one', 'two\n\t漢', 'one']) await add(text);
  expect(open().entries()).toEqual(['two\n\t漢', 'one']);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(place(project(), { PAWL_HOME: p.pawlHome }).open().entries()).toEqual([]);
});

test('two conversations at once lose nothing of each other', async () => {
  const { open, add } = place();
  const both = [open(), open()];
  const texts = ['a', 'b', 'c', 'd'];
  await Promise.all(texts.map((text, i) => add(text, both[i % 2])));
  expect(open().entries().sort()).toEqual(texts);
});

test('damage costs only the damaged lines', async () => {
  const { open, path, add } = place();
  await add('before');
  appendFileSync(path, Buffer.from('\n\0\xff{"a":1}\n42\n"\\u001b[2Jred"\n"cut sho', 'latin1'));
  await add('after');
  expect(open().entries()).toEqual(['before', 'red', 'after']);
});

test('the file is capped, and keeps the newest', async () => {
  const { open, path, add } = place();
  await add('oldest');
  for (let i = 0; i < 600; i++) appendFileSync(path, `\n"${i} ${'x'.repeat(1000)}"`);
  await add('newest');
  expect(statSync(path)).toSatisfy(({ size, mode }) => size <= 256 * 1024 && (mode & 0o777) === 0o600);
  expect(open().entries().slice(-2)).toEqual([`599 ${'x'.repeat(1000)}`, 'newest']);
});

test('secrets and long texts are recalled in this conversation, and not stored', async () => {
  const secrets = ['made-up-3f9a1c77e2b04d', 'made-up-99ab17c0d4e5f6'];
  const { open, path, add } = place(project({ '.env': `DB_PASSWORD=${secrets[0]}` }), { MY_API_KEY: secrets[1] });
  const history = open();
  const texts = [`use ${secrets.join(' and ')}`, 'long '.repeat(1000)];
  for (const text of texts) await add(text, history);
  expect(history.entries()).toEqual(texts);
  expect(readFileSync(path, 'utf8')).toMatch(/^\n"use .*DB_PASSWORD.*MY_API_KEY[^\n]*$/);
  expect(readFileSync(path, 'utf8')).not.toContain('made-up');
});

test('a history that cannot be written still serves this conversation', async () => {
  const p = project({ file: '' });
  const { open, add } = place(p, { PAWL_HOME: p.at('file/pawl') });
  const history = open();
  await add('hello', history);
  expect(history.entries()).toEqual(['hello']);
});
