import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plainDisplay } from '../../../src/apps/tui/open-display.ts';
import { widthOf } from '../../../src/apps/tui/screen/width.ts';
import { changeBetween } from '../../../src/apps/tui/view/changes.ts';
import { renderEntries, TOP } from '../../../src/apps/tui/view/entry.ts';
import { createHistory } from '../../../src/apps/tui/view/history.ts';
import { renderStatus } from '../../../src/apps/tui/view/status-line.ts';
import { call, delta, ended, finished, keyFor, lookOf, reply, status, statusOf, watch } from './support.ts';

const printed = (...events: any[]) => watch(events).rows.join('\n');
const live = (...events: any[]) => watch([status({ isBusy: true }), ...events]).live.join('\n');
const unfolded = (...events: any[]) =>
  renderEntries(watch(events).conversation.entries(), TOP, lookOf(80, 'none', 'pager'))[0].join('\n');
const lines = (count: number, word = 'line') => Array.from({ length: count }, (_, n) => `${word} ${n + 1}\n`).join('');
const written = (before: string | undefined, after: string) => ({
  type: 'file_written',
  call_id: 'c',
  path: 'a',
  before,
  after,
});
const check = { command: 'npm test', source: 'given', status: 'passed', exit_code: 0, duration_ms: 1500, output: 'ok' };

test('a whole turn', () => {
  const transcript = printed(
    { type: 'said', text: 'Fix it', isSteering: false },
    { type: 'reasoning_delta', text: 'The sign\nis wrong.' },
    delta('Looking.'),
    reply('Looking.', { reasoning: 'The sign\nis wrong.' }),
    ...call('read', { path: 'a.js' }),
    finished('read', lines(3)),
    ...call('edit', { path: 'a.js', old_text: 'a - b', new_text: 'a + b' }),
    written(`${lines(8)}a - b\n`, `${lines(8)}a + b\n`),
    finished('edit', 'Edited.'),
    { type: 'check_started', command: 'npm test' },
    { type: 'check_finished', ...check },
    ended({
      outcome: 'verified',
      reason: 'checks_passed',
      message: 'It passes.',
      checks: [check],
      changed_files: ['a.js'],
    }),
  );
  expect(transcript).toBe(`› Fix it

  Thought: The sign is wrong.

● Looking.

✓ read a.js · 3 lines · 12 ms
✓ edit a.js · +1 -1 · 12 ms
  7   line 7
  8   line 8
  9 - a - b
  9 + a + b

✓ check npm test · passed · 1.5 s

✓ verified: It passes.
  Checks   npm test: passed (1.5 s)
  Changed  a.js
  2 steps, 1,200 tokens in, 30 out, $0.2500`);
});

test('a turn that only talked ends in one quiet line, and a question stands out', () => {
  expect(printed(ended())).toBe('  2 steps, 1,200 tokens in, 30 out, $0.2500');
  expect(printed(ended({ outcome: 'needs_user', reason: 'plan_proposed' }))).toBe(printed(ended()));
  expect(printed(ended({ reason: 'no_checks', changed_files: ['a'] }))).toMatch(/^○ unverified/);
  expect(printed(ended({ outcome: 'needs_user', reason: 'question', message: 'Which one?' }))).toMatch(
    /^\? Which one\?/,
  );
});

test('a later receipt repeats no test that was settled, and says that its files are those of all turns', () => {
  const changed_tests = [true, false].map((accepted) => ({ path: `${accepted}.test.js`, why: 'changed', accepted }));
  const turn = (run_id: string) => ended({ run_id, changed_files: ['a'], changed_tests });
  const last = (...turns: any[]) =>
    printed(...turns)
      .split('unverified')
      .at(-1);
  expect(last(turn('one'), turn('two'))).toMatch(/true\.test.*false\.test.*Changed +a/s);
  expect(last(turn('one'), turn('one'))).toMatch(/Changed tests +false\.test\.js: changed\n +Changed so far +a/);
});

test('a retry voids what came before it, and an interrupt keeps half a reply', () => {
  const retry = { type: 'retry', message: 'Overloaded.', delay_ms: 2000 };
  expect(printed(delta('Wrong'), retry, delta('Right'), reply('Right'))).toBe(
    '! Overloaded.\n  Retrying in 2 s.\n\n● Right',
  );
  expect(printed(delta('Wrong\n'), retry)).toContain('The unfinished reply above does not count.');
  expect(printed(delta('Half a sen'), ended({ outcome: 'cancelled', reason: 'interrupted' }))).toMatch(
    /^● Half a sen\n\n○ cancelled/,
  );
  expect(printed(reply('Whole.', { reasoning: 'Hm.' }))).toBe('  Thought: Hm.\n\n● Whole.');
});

test('a warning that comes amid a reply waits for its end', () => {
  const events = [delta('One.\nTwo.'), { type: 'warning', message: 'Careful.' }];
  expect(printed(...events, reply('One.\nTwo.'))).toBe('● One.\n  Two.\n\n! Careful.');
  expect(printed(...events, { type: 'retry', message: 'Cut.', delay_ms: 1 })).toContain('! Careful.\n! Cut.');
});

test('a failure shows its last lines, and the pager all of them with the arguments', () => {
  const events = [...call('bash', { command: 'make\nmake test' }), finished('bash', lines(20), { status: 'error' })];
  expect(printed(...events)).toMatch(
    /^✗ bash make make test · failed · 12 ms\n {2}│ … 15 earlier lines \(ctrl\+o to expand\)\n {2}│ line 16/,
  );
  expect(unfolded(...events)).toContain('  command: make\n  make test\n  │ line 1\n');
});

test('a failed test is named though its line is folded away, and a stop is left to the ending', () => {
  const failed = finished('bash', `ok 1 - adds\nnot ok 2 - sums\n${lines(20)}`, { status: 'error' });
  expect(printed(...call('bash', { command: 'node --test' }), failed)).toMatch(/ms\n {2}│ not ok 2 - sums\n {2}│ … 17/);
  const cargo = finished('bash', `test adds ... ok\ntest sums ... FAILED\n${lines(20)}`, { status: 'error' });
  expect(printed(...call('bash', { command: 'cargo test' }), cargo)).toMatch(/ms\n {2}│ test sums \.\.\. FAILED\n/);
  const stop = [...call('stop', { question: 'Which one?' }), finished('stop', 'The user has been asked.')];
  expect([printed(...stop), unfolded(...stop)]).toEqual(['', expect.stringContaining('stop Which one?')]);
});

test('a diff is shown only for a write that succeeded, capped, and whole in the pager', () => {
  const events = [...call('write', { path: 'a' }), written(undefined, lines(100))];
  expect(printed(...events)).toBe('');
  expect(printed(...events, finished('write', 'No space left.', { status: 'error' }))).not.toContain('line 1');
  expect(printed(...events, finished('write', ''))).toMatch(/24 \+ line 24\n {2}… 76 more changed lines/);
  expect(unfolded(...events, finished('write', ''))).toContain('100 + line 100');
});

test('a stored edit is shown from its arguments, without line numbers', () => {
  expect(printed(...call('edit', { path: 'a', old_text: 'x', new_text: 'y' }), finished('edit', ''))).toContain(
    '\n  - x\n  + y',
  );
});

test('a rewrite too large to compare still says what went and what came', () => {
  const change = changeBetween(`same\n${lines(20_000, 'old')}`, `same\n${lines(20_000, 'new')}`);
  expect(change).toMatchObject({
    added: 20_000,
    removed: 20_000,
    lines: { length: 5000, 0: { sign: '-', number: 2 } },
  });
});

test('running work shows the end of its output, and keeps no more of a flood', () => {
  const flood = Array(2000).fill({ type: 'shell_output', text: lines(1000) });
  const events = [{ type: 'shell_started', command: 'build' }, ...flood, { type: 'shell_output', text: '10%\r50%\r' }];
  expect(live(...events)).toMatch(
    /▸ ! build\n {2}│ line 997\n.*line 1000\n {2}│ 50%\n\n. Running · 0 s · esc to interrupt\n/s,
  );
  expect(watch(events).conversation.current().state.running[0]?.tail.length).toBeLessThanOrEqual(2000);
  expect(live({ type: 'check_started', command: 'x' })).toContain('Checking · 0 s · esc to interrupt · ctrl+s to skip');
});

test('the plan is live while it has open items, and printed once it has none', () => {
  const plan = (last: string) => [
    ...call('todo', {}),
    finished('todo', '', {
      plan: [
        { text: 'One', status: 'done' },
        { text: 'Two', status: last },
      ],
    }),
  ];
  expect(live(...plan('in_progress'))).toContain('Plan: 1 of 2 done\n  ✓ One\n  ▸ Two');
  expect(printed(...plan('in_progress'))).not.toContain('Two');
  expect(live(...plan('done'))).not.toContain('Two');
  expect(printed(...plan('done'))).toContain('✓ Two');
});

test('waiting messages and downloads are live', () => {
  expect(live(status({ waiting: [{ said: { text: 'Also this' }, as: 'follow_up' }] }))).toContain(
    '↳ follow-up: Also this',
  );
  const progress = (done_bytes: number) => ({
    type: 'progress',
    message: 'Downloading',
    done_bytes,
    total_bytes: 2048,
  });
  expect(live(progress(0), progress(1024))).toContain('50% of 2 KiB');
  expect(printed(progress(0), progress(1024))).toBe('  Downloading');
  const { rows } = watch([0, 1024, 1100, 2048].map(progress), lookOf(80, 'none', 'plain'));
  expect(rows).toEqual(['  Downloading', '  50%', '  100%']);
});

test('the status line shortens, then drops what matters least, and never shows an unknown cost as nothing', () => {
  const at = (width: number, more = {}) => renderStatus(statusOf(more), lookOf(width)).trim();
  expect(at(100)).toBe('acme/large · context 10% · $0.2500 of $5.00 · total $1.50 · sandbox workspace · approve risky');
  expect(at(70)).toBe('large · ctx 10% · $0.2500/$5.00 · total $1.50 · workspace · risky');
  expect(at(30)).toBe('$0.2500/$5.00 · risky');
  expect(at(5)).toBe('risky');
  expect(at(100, { turnCostUsd: null, costUsd: null })).toMatch(/^[^$]*cost unknown[^$]*$/);
  expect(at(24, { sandbox: { mode: 'workspace', by: null } })).toBe('no sandbox · risky');
});

test('what is kept for the pager has a limit', () => {
  const history = createHistory(10_000);
  for (let n = 0; n < 1000; n++) history.add({ type: 'note', text: `${n}`.padEnd(100) });
  expect(history.entries().length).toBeLessThan(100);
  expect(JSON.stringify(history.entries())).toMatch(/The start is left out.*999/);
});

test('a stored conversation prints its end, and the plain display only ever adds text', async () => {
  let output = '';
  const display = plainDisplay(
    (text) => (output += text),
    () => 80,
    { keyFor },
  );
  async function* past() {
    for (let n = 1; n <= 100; n++) yield reply(`**Reply** ${n}.`);
  }
  await display.showConversation('Run 1', past());
  display.apply(delta('Half'));
  display.close();
  expect(output).toMatch(/^── Run 1 ─+\n\n.*Earlier steps.*\n\n● Reply 61\.\n.*● Reply 100\.\n\n● Half\n$/s);
});

const HOSTILE = [
  '\x1b[2J',
  '\x1b',
  '[41m',
  '\x1b[41m',
  '\x1b]0;t\x07',
  '\x1b_pi:c\x07',
  '\x9b',
  '\r',
  '\b',
  '\t',
  '\u202e',
  '&#27;',
  '&#x9b;',
  '&#10;',
  '&amp;#27;',
  '[a](b\x1bc)',
  '<http://a\x1b>',
  '```js\n',
  '`',
  '\n',
  '|a|\n|-|\n|',
  '\ud83d',
  '日本',
  '😀',
  'text ',
];

test('no control character from outside reaches a row, and no row is too wide or the live rows too many', () => {
  const hostile = fc.array(fc.constantFrom(...HOSTILE), { minLength: 1, maxLength: 12 }).map((parts) => parts.join(''));
  const property = fc.property(
    hostile,
    fc.integer({ min: 1, max: 100 }),
    fc.integer({ min: 1, max: 40 }),
    (text, width, height) => {
      const plan = [{ text, status: 'pending' }];
      const failed = { ...check, command: text, status: 'failed', output: text };
      const events = [
        { type: 'said', text },
        reply(text, { reasoning: text, cache_miss: text }),
        ...call(text, { command: text, [text]: text }),
        finished(text, text, { status: 'error' }),
        ...call('edit', { path: text }),
        written(text, `${text}!`),
        finished('edit', text, { plan }),
        { type: 'check_finished', ...failed },
        ...['retry', 'warning', 'notice', 'progress'].map((type) => ({ type, message: text, text, delay_ms: 1 })),
        ...['question', 'other'].map((reason) =>
          ended({ reason, message: text, changed_files: [text], checks: [failed], plan }),
        ),
        status({ isBusy: true, model: text, waiting: [{ said: { text }, as: 'steering' }] }),
        { type: 'shell_started', command: text },
        { type: 'shell_output', text },
        ...text.split('').map(delta),
        { type: 'reasoning_delta', text },
      ];
      const look = lookOf(width, 'colour');
      const { rows, live, conversation } = watch(events, look, height);
      for (const type of ['note', 'error', 'markdown', 'patch'] as const) conversation.add({ type, text });
      conversation.add({ type: 'table', title: text, rows: [[text, text]] });
      conversation.add({ type: 'rule', title: text });
      for (const detailIs of ['command', 'patch', 'text'] as const) {
        conversation.add({
          type: 'decision',
          decision: { about: 'approval', title: text, detail: text, detailIs, why: text, choices: [] },
        });
      }
      const all = [...rows, ...live, ...renderEntries(conversation.entries(), TOP, { ...look, place: 'pager' })[0]];
      // biome-ignore lint/suspicious/noControlCharactersInRegex: our own styles, which set no background
      const isUnsafe = (row: string) => /[\p{Cc}\p{Cs}\u202e]/u.test(row.replace(/\x1b\[[23]?\dm/g, ''));
      expect(all.filter((row) => isUnsafe(row) || widthOf(row) > width)).toEqual([]);
      expect(live.length).toBeLessThanOrEqual(height);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a fault in drawing an entry costs its styling, and nothing that follows', () => {
  const look = lookOf();
  const cyan = () => expect.unreachable();
  const text = 'Before\n\n```js\nlet a = "\x1b[2J";\n```\n\nAfter';
  const events = [{ type: 'said', text: 'Asked', isSteering: false }, delta(text), reply(text), ended()];
  const { rows } = watch(events, { ...look, styles: { ...look.styles, cyan } });
  expect(rows.join('\n')).toMatch(/Asked.*Before.*let a = "\\u001b\[2J";.*After.*2 steps/s);
});

test('a called skill shows as its heading', () => {
  const transcript = printed({
    type: 'said',
    text: '# Skill: release\nIts folder is /a.\n\nBump it.',
    isSteering: false,
  });
  expect(transcript).toMatch(/# Skill: release\s+… 28 more characters\s*$/);
});
