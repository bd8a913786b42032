import { chmodSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { CURSOR_MARKER, visibleWidth } from '@earendil-works/pi-tui';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { editExternally } from '../../../src/apps/common/external-editor.ts';
import { clipboardImage } from '../../../src/apps/tui/input/clipboard.ts';
import { createComposer } from '../../../src/apps/tui/input/composer.ts';
import { resolveMentions } from '../../../src/apps/tui/input/mentions.ts';
import { listPaths, matchPaths } from '../../../src/apps/tui/input/project-files.ts';
import { menuLayer, textLayer } from '../../../src/apps/tui/input/questions.ts';
import { stylesFor } from '../../../src/apps/tui/style.ts';
import { project } from '../../support/project.ts';
import { drawn, KEYS, PNG, typed } from './support.ts';

const styles = stylesFor('none');
const IMAGE = { type: 'image', mediaType: 'image/png', data: PNG.toString('base64') } as const;

function draftIn(p = project()) {
  const places = { workspace: p.dir, home: p.home };
  const composer = createComposer({
    styles,
    sources: { commands: async () => [], paths: () => listPaths(p.dir, p.env) },
    places: () => places,
    placeholder: () => 'Give a task',
    redraw() {},
    report: (error) => expect.unreachable(String(error)),
  });
  const screen = () => drawn(composer.render(60, 20));
  return {
    ...composer,
    places,
    screen,
    shows: (text: string) => vi.waitFor(() => expect(screen()).toContain(text), 10_000),
    type(data: string) {
      for (const input of typed(data)) if (!composer.handleInList(input)) composer.handle(input);
    },
    paste: (text: string) => composer.handle({ type: 'paste', text }),
    said: () => composer.attachments.expand(composer.box.text()),
  };
}

test('a paste keeps its tabs, and a large one is a marker that one Backspace removes', () => {
  const draft = draftIn();
  const large = '$& [paste #1 20 lines]\n'.repeat(20);
  draft.paste('all:\n\tmake ');
  draft.paste(large);
  expect(draft.screen()).toContain('> all:\n  →make [paste #1 20 lines]');
  expect(draft.said()).toEqual({ text: `all:\n\tmake ${large}` });
  expect(draft.attachments.without(draft.box.text())).toBe('all:\n\tmake');
  draft.type(KEYS.backspace);
  expect(draft.said()).toEqual({ text: 'all:\n\tmake ' });
});

test('a message that comes back keeps its images and size, and what was typed since', () => {
  const draft = draftIn();
  draft.type('since');
  draft.giveBack({ text: 'see [image #7 a.png]', images: [IMAGE, { ...IMAGE }] });
  expect(draft.said()).toEqual({ text: 'see [image #1] [image #2]\nsince', images: [IMAGE, IMAGE] });
  draft.set('');
  draft.giveBack({ text: 'x'.repeat(1e6) });
  expect([draft.box.text(), draft.said().text.length]).toEqual(['[paste #3 1000000 characters]', 1e6]);
});

test('whatever is typed, at whatever size, the draft fits and has its cursor', () => {
  const key = fc.constantFrom(
    ...'a 漢😀é',
    '👨‍👩‍👧',
    'e\u0301',
    '\x17',
    '\x15',
    '\x19',
    '\x01',
    ...Object.values(KEYS),
  );
  const step = fc.oneof(key, fc.constantFrom(['漢\t字\n\n😀'], ['word '.repeat(300)]));
  const p = project();
  const sizes = [fc.integer({ min: 1, max: 14 }), fc.integer({ min: 1, max: 8 })] as const;
  const property = fc.property(fc.array(step, { maxLength: 25, size: 'max' }), ...sizes, (steps, width, rows) => {
    const draft = draftIn(p);
    for (const next of steps) {
      typeof next === 'string' ? draft.type(next) : draft.paste(next[0]);
      const lines = draft.render(width, rows);
      expect(Math.max(...lines.map(visibleWidth))).toBeLessThanOrEqual(width);
      expect(lines.length).toBeLessThanOrEqual(rows);
      if (width >= 3) expect(lines.join('')).toContain(CURSOR_MARKER);
    }
  });
  fc.assert(property, { numRuns: 100 });
});

test.each([true, false])('completion leaves out what git ignores (in a repository: %s)', async (git) => {
  const p = project({ '.gitignore': 'dist\n', 'dist/a.js': '', 'src/deep/a.ts': '' }, { git });
  expect(await listPaths(p.dir, p.env)).toEqual(['src/', 'src/deep/', '.gitignore', 'src/deep/a.ts']);
});

test('a match in the name comes first, and scattered letters last', () => {
  const paths = ['d/a/t/e.ts', 'dates/x.ts', 'src/update.ts', 'src/lib/Dates.ts', 'other.ts'];
  expect(matchPaths(paths, 'date', 9)).toEqual(['src/lib/Dates.ts', 'src/update.ts', 'dates/x.ts', 'd/a/t/e.ts']);
});

test.each([
  ['src/dates.ts', 'dts', 'src/dates.ts'],
  ['my notes/to do.txt', 'todo', '"my notes/to do.txt"'],
  ['evil\x1b[2J\n\u202e.txt', 'evil', '"evil\\u001b[2J\\n\\u202e.txt"'],
])('%j is completed, stays text, and is sent as its path', async (name, letters, sent) => {
  const draft = draftIn(project({ [name]: 'text' }));
  draft.type(`read @${letters}`);
  await draft.shows('❯');
  expect(draft.screen().replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  draft.type('\tnow');
  expect(resolveMentions(draft.box.text(), draft.places)).toEqual({ text: `read ${sent} now`, images: [] });
});

test('an @ that names no file is left alone, and a mentioned image comes along', () => {
  const { places } = draftIn(project({ 'a.ts': '', 'shot.png': PNG, 'test/x': '', 'fake.png': 'text' }));
  expect(resolveMentions('me@a.ts @types/node @test @test/ (@a.ts:3), @shot.png? @fake.png', places)).toEqual({
    text: 'me@a.ts @types/node @test test/ (a.ts:3), shot.png? fake.png',
    images: [IMAGE],
  });
});

test('a dragged image becomes a marker, however the terminal quotes its path', () => {
  const p = project({ 'a shot.png': PNG });
  const path = p.at('a shot.png');
  for (const text of [path, `'${path}' `, `"${path}"`, path.replace(' ', '\\ '), pathToFileURL(path).href]) {
    const draft = draftIn(p);
    draft.paste(text);
    expect(draft.said()).toEqual({ text: '[image #1 a_shot.png] ', images: [IMAGE] });
  }
  const draft = draftIn(p);
  draft.paste('absent.png');
  draft.handle({ type: 'text', text: `'${path}' ` });
  expect(draft.said()).toEqual({ text: 'absent.png[image #1 a_shot.png] ', images: [IMAGE] });
});

test('the clipboard gives its image, or says what is missing', async () => {
  const p = project({ 'shot.png': PNG });
  const env = { PATH: p.at('bin') };
  const install = (script: string) => {
    for (const name of ['bin/xclip', 'bin/pngpaste']) {
      p.write({ [name]: `#!/bin/sh\n${script}\n` });
      chmodSync(p.at(name), 0o755);
    }
  };
  await expect(clipboardImage(env)).rejects.toThrow(/To paste an image, install/);
  install('echo words');
  await expect(clipboardImage(env)).rejects.toThrow('The clipboard holds no image.');
  install(`/bin/cat ${p.at('shot.png')}`);
  expect(await clipboardImage(env)).toEqual(IMAGE);
});

test.each([
  [`sh -c 'printf "new\\r\\n" > "$0"'`, { text: 'new' }],
  ['false', { text: 'draft', problem: 'false ended with exit code 1.' }],
  [`sh -c 'echo saved > "$0"; exit 3'`, { text: 'saved', problem: expect.stringContaining('exit code 3') }],
  ['rm', { text: 'draft', problem: 'rm left no text to read.' }],
])('the editor %s loses nothing', async (VISUAL, expected) => {
  const env = { PATH: process.env.PATH, VISUAL, EDITOR: 'unused' };
  expect(await editExternally('draft', env, new AbortController().signal)).toEqual(expected);
});

test('a menu scrolls to its selection, and filters', () => {
  const options = Array.from({ length: 40 }, (_, value) => ({ value, label: `item ${value}`, description: '\x1b[2J' }));
  const close = vi.fn();
  const menu = menuLayer({ title: 'Which?', options, initial: 30 }, styles, close);
  const screen = () => drawn(menu.render?.(40, 8) ?? []);
  expect(screen()).toMatch(/^Which\?\n.*❯ item 30 +\\u001b\[2J\n.*31 of 40/s);
  typed('zz\r').forEach(menu.handle);
  expect(screen()).toContain('Nothing matches');
  typed(`\x15it 7${KEYS.down}\r`).forEach(menu.handle);
  expect(close.mock.calls).toEqual([[17]]);
});

test('a secret is never drawn', () => {
  const close = vi.fn();
  const question = textLayer({ title: 'Key?', isSecret: true }, styles, close);
  question.handle({ type: 'paste', text: 'zq-123\n' });
  expect(drawn(question.render?.(40, 3) ?? [])).toBe('Key?\n> ••••••');
  typed('\r').forEach(question.handle);
  expect(close.mock.calls).toEqual([['zq-123']]);
});
