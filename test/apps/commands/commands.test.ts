import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { remember } from '../../../src/agent/settings/machine-state.ts';
import { commandsFor } from '../../../src/apps/common/commands/all.ts';
import { markdownTranscript } from '../../../src/apps/common/export/transcript.ts';
import { serve } from '../../support/command.ts';
import { bash, DONE, write } from '../../support/play.ts';
import { project, REPOSITORY } from '../../support/project.ts';
import { converse, ENTER, ESC, scripted } from './support.ts';

const repository = (files = {}) => project({ 'a.txt': 'start\n', ...files }, { git: true });

test('a line is a command, a slip, or an ordinary message', async () => {
  const { run, type, seen } = await scripted(project());
  for (const line of ['/usr/bin/x is broken', '/tmp is full', '// a comment', '/* so */', '/', 'see /help'])
    expect((await run(line)).result, line).toBeUndefined();
  await expect(run('/rewnd')).rejects.toThrow('There is no command /rewnd. Did you mean /rewind?');
  await expect(run('/frobnicate')).rejects.toThrow('/help lists them');
  await expect(run('/undo everything')).rejects.toThrow('/undo takes no arguments');
  expect(await type('/HELP')).toMatch(/\/new \| .*also \/clear[\s\S]*Keys\nEsc \| Interrupt/);
  expect((await run('/quit')).result).toEqual({});
  expect(seen.hasExited).toBe(true);
});

test('the manual lists every command', () => {
  const manual = readFileSync(join(REPOSITORY, 'docs/commands.md'), 'utf8');
  for (const { name } of commandsFor(converse(project()).chat).commands) expect(manual).toContain(`\`/${name}`);
});

test('before any conversation, each command says so and nothing is sent', async () => {
  const { type, run, server } = await scripted(repository({ 'package.json': '{"scripts":{"test":"node t.js"}}' }));
  expect(await type('/check')).toContain('npm test');
  expect(await type('/diff')).toContain('changed nothing');
  expect(await type('/context')).toContain('Nothing has been sent');
  expect(await type('/cost')).toContain('Nothing has been sent');
  expect(await type('/rewind')).toContain('no message');
  expect(await type('/resume')).toContain('no other conversations');
  await expect(run('/export')).rejects.toThrow('no conversation');
  await expect(run('/fork')).rejects.toThrow('no conversation');
  await expect(run('/skip')).rejects.toThrow('No check is running');
  expect(server.requests).toEqual([]);
});

test('an editor gets words in place of menus, and no command that needs the terminal', async () => {
  const { type, run } = await scripted(project(), [], { isEditor: true });
  expect(await type('/help')).not.toMatch(/\/rewind|\/exit|Keys/);
  await expect(run('/rewind')).rejects.toThrow("/rewind works only in Pawl's terminal");
  expect(await type('/model')).toMatch(/openai-compatible\/scripted@.* \| in use[\s\S]*To change it/);
  expect(await type('/effort')).toContain('/effort none | low');
  expect(await type('/permissions')).toContain('Mode | auto');
});

test("the user's commands stand for messages, run nothing, and give way to built-in ones", async () => {
  const where = project({ '.claude/commands/help.md': 'Mine', '.claude/commands/bad.md': '---\nopen' });
  const { run, type } = await scripted(where);
  expect(await type('/help')).toMatch(/bad\.md was left out.*no closing[\s\S]*help\.md was left out.*built in/);
  await expect(run('/bad')).rejects.toThrow('.claude/commands/bad.md was left out');
  where.write({ '.pawl/commands/git/fix.md': '---\nargument-hint: [a] [b]\n---\n!`touch ran` Fix $2, not $1.' });
  expect(await type('/help')).toContain('Your commands\n/git:fix [a] [b] | ');
  expect((await run('/git:fix this\n"that one"')).result).toEqual({
    said: { text: '!`touch ran` Fix that one, not this.' },
  });
  expect(where.text('ran')).toBeUndefined();
});

test('/diff, /undo, /redo and /rewind move the files, and name what they could not', async () => {
  const where = repository();
  const replies = [write('b.txt', 'one\n'), DONE, write('c.txt', 'two\n'), write('d.txt', 'three\n')];
  const { chat, say, type, seen, server } = await scripted(where, replies);
  await say('First');
  await say('Second');
  expect(await type('/diff')).toMatch(/\+one[\s\S]*\+two/);
  expect(await type('/undo')).toMatch(/c\.txt[\s\S]*Undid the changes to 2 files\. To take that back: \/redo/);
  expect([where.text('b.txt'), where.text('c.txt')]).toEqual(['one\n', undefined]);
  expect(await type('/redo')).toContain('Brought back the changes to 2 files');

  const old = chat.status().runId;
  await type('/rewind', ESC);
  expect(seen.questions.at(-1).options.map(({ label }: any) => label)).toEqual(['Second', 'First']);
  expect([chat.status().runId, where.text('c.txt')]).toEqual([old, 'two\n']);
  where.write({ 'd.txt': 'mine\n' });
  const printed = await type('/rewind', ENTER);
  expect(printed).toContain('Conflict in d.txt');
  expect(printed).toContain(`/resume ${old}`);
  expect(['b.txt', 'c.txt', 'd.txt'].map(where.text)).toEqual(['one\n', undefined, 'mine\n']);
  expect(seen.draft).toEqual({ text: 'Second' });
  await say('Third');
  expect(server.requests.at(-1)?.text).not.toContain('Second');
});

test('/new, /resume and /fork turn to another conversation', async () => {
  const where = repository();
  const { chat, say, type, run, server } = await scripted(where, [write('b.txt', 'one\n')]);
  await say('About apples');
  const first = chat.status().runId;
  expect(await type('/clear')).toContain(`/resume ${first}`);
  await say('About pears');
  expect(server.requests.at(-1)?.text).not.toContain('apples');
  expect(await type('/resume', 'apples')).toContain(`--- Resumed ${first}`);
  await expect(run('/resume nonesuch')).rejects.toThrow('nonesuch');
  await expect(run('/fork cpy')).rejects.toThrow('Did you mean copy?');
  expect(await type('/fork same')).toContain('with the same files');
  expect(chat.status().runId).not.toBe(first);
  const printed = await type('/fork', 'copy');
  const { workspace } = chat.status();
  expect(workspace).not.toBe(where.dir);
  expect(printed).toContain(workspace);
  expect(readFileSync(join(workspace, 'b.txt'), 'utf8')).toBe('one\n');
});

test('/check sets and runs the checks, and in a turn only some commands work', async () => {
  let onCheck = () => {};
  const hear = (event: any) => event.type === 'check_started' && onCheck();
  const { chat, say, type, run, events } = await scripted(
    repository(),
    [write('b.txt', '1'), DONE, write('c.txt', '2')],
    { hear },
  );
  expect(await type('/check test -f b.txt')).toContain('test -f b.txt');
  expect((await say('Go'))?.outcome).toBe('verified');
  events.length = 0;
  await type('/check');
  expect(events).toContainEqual(expect.objectContaining({ type: 'check_finished', status: 'passed' }));

  await type('/check sleep 60');
  const started = new Promise<void>((resolve) => (onCheck = resolve));
  const turn = say('Again');
  await started;
  for (const line of ['/undo', '/new', '/compact', '/check']) await expect(run(line)).rejects.toThrow('must wait');
  expect(await type('/cost')).toContain('In all');
  await type('/skip');
  expect((await turn)?.outcome).toBe('unverified');
  expect(await type('/check off')).toContain('no checks');
  expect(chat.status().checks).toEqual([]);
});

test('/plan and /permissions change the mode, and forget what was saved', async () => {
  const where = repository();
  await remember(where.pawlHome, where.dir, () => ({ allow: ['run:make *', 'net:a.test'], trusted: ['hash'] }));
  const { chat, type, run } = await scripted(where);
  await type('/permissions ask');
  await type('/plan');
  expect(chat.status().mode).toBe('plan');
  expect((await run('/plan a rewrite')).result).toEqual({ said: { text: 'a rewrite' } });
  expect(chat.status().mode).toBe('plan');
  await type('/plan');
  expect(chat.status().mode).toBe('ask');
  await expect(run('/permissions yolo')).rejects.toThrow('Use one of: ask, risky, auto, plan');

  expect(await type('/permissions', 'risky')).toMatch(/Trust \|[\s\S]*allow \| run:make \* {2}\(saved\)/);
  expect(chat.status().mode).toBe('risky');
  await type('/permissions forget run:make *');
  await type('/permissions', 'net:a.test');
  await type('/permissions forget trust');
  await expect(run('/permissions forget run:other')).rejects.toThrow('not a saved rule');
  expect(await type('/permissions', ESC)).not.toMatch(/Trust|saved/);
});

test('/model and /effort hold for the next request, and a default for the next conversation', async () => {
  const where = project();
  const { say, type, run, chat, seen, server: first } = await scripted(where);
  const { server: second } = await serve([]);
  const other = `openai-compatible/other@${second.url}/v1`;
  await expect(run('/model gpt-6')).rejects.toThrow('Did you mean openai/gpt-6?');
  await expect(run('/model anthropic/claude-opus-5-5')).rejects.toThrow('No API key');
  await type('/model', 'Type a name', other, ESC);
  expect(chat.status().model).toContain('scripted');

  await type(`/model ${other}`);
  await type('/effort', 'high');
  await say('Hello');
  expect(first.requests).toEqual([]);
  expect(second.requests[0]?.body).toMatchObject({ model: 'other', reasoning_effort: 'high' });
  expect(converse(where).chat.status().model).toBeUndefined();

  await type(`/model openai-compatible/third@${second.url}/v1?key=hunter22`);
  expect(await type('/model default')).toContain('holds a credential');
  await type('/model', other, 'default');
  expect(JSON.stringify(seen.questions.at(-2))).toContain(`scripted@${first.url}`);
  expect(await type('/model local/default')).toContain('First use downloads');
  expect(seen.screen + readFileSync(join(where.pawlHome, 'state.json'))).not.toContain('hunter22');
  expect(converse(where).chat.setup().settings).toMatchObject({ model: 'openai-compatible/other' });
});

test('/cost gives dollars where the price is known, and never 0 where it is not', async () => {
  const replies = [{ text: 'Hi', usage: { input: 1_000_000, output: 0 } }];
  const prices = { 'openai-compatible/scripted': { input: 2, output: 2 } };
  const priced = await scripted(project(), replies, { chat: { prices, contextWindow: 9_000_000 } });
  await priced.say('Greet me');
  expect(await priced.type('/cost')).toMatch(
    /Since you last spoke: \$2\.00 of a budget of \$10\.00[\s\S]*Greet me \| 1 \| 1,000,000/,
  );
  expect(await priced.type('/context')).toMatch(/Context \| Tokens[\s\S]*at which Pawl compacts/);

  const unpriced = await scripted(project());
  await unpriced.say('Greet me');
  const printed = await unpriced.type('/cost');
  expect(printed).toContain('cost unknown');
  expect(printed).not.toContain('$0');
});

test('/compact passes its focus to the summary', async () => {
  const { say, type, server, events } = await scripted(project(), [bash('seq 3000'), DONE, bash('seq 2000')]);
  await say('Count');
  await say('Count again');
  await type('/compact keep the zebras');
  expect(server.requests.at(-1)?.text).toContain('keep the zebras');
  expect(events.some(({ type }) => type === 'compaction')).toBe(true);
});

test('/export writes the conversation, and never over a file', async () => {
  const where = repository();
  const { chat, say, type, run } = await scripted(where, [bash('echo $((6 * 7))'), write('b.txt', 'one\ntwo\n')]);
  await say('Do sums');
  await type('/export');
  await type('/export');
  const name = `pawl-${chat.status().runId}`;
  expect(where.text(`${name}.md`)).toMatch(
    /## You\n+```text\nDo sums[\s\S]*42[\s\S]*one\ntwo[\s\S]*Done\.[\s\S]*Outcome/,
  );
  expect(where.text(`${name}-2.md`)).toBe(where.text(`${name}.md`));
  await type('/export "my chat.md"');
  expect(where.text('my chat.md')).toContain('Do sums');
  await expect(run('/export a.txt')).rejects.toThrow('already exists');
  await expect(run('/export no/such.md')).rejects.toThrow('no such folder');
  expect(where.text('a.txt')).toBe('start\n');
});

test('no text breaks out of its place in a transcript', async () => {
  const pieces = ['`', '```', '````', '~~~', '\n', '\r', '\n\n', '# ', '<img src=x>', '![a](b)', '\x1b[2J', ' ', '\\'];
  async function* saying(text: string): AsyncIterable<any> {
    yield { type: 'said', text };
    yield {
      type: 'reply',
      text,
      calls: [{ call_id: '1', name: text, arguments: JSON.stringify({ path: text, b: 1 }) }],
    };
    yield { type: 'tool_finished', call_id: '1', name: text, status: 'ok', output: text };
    yield { type: 'approval', action: text, detail: text, answer: 'denied' };
    yield { type: 'warning', message: text };
    yield { type: 'shell_started', command: text };
  }
  const shapeOf = async (text: string) => {
    const transcript = await markdownTranscript('id', saying(text));
    expect(transcript).not.toContain('\x1b');
    return (await marked.parse(transcript)).match(/<\/?\w+/g);
  };
  const plain = await shapeOf('x');
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom(...pieces)), fc.nat(12), async (parts, at) => {
      expect(await shapeOf(parts.toSpliced(at, 0, 'x').join(''))).toEqual(plain);
    }),
  );
});
