import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runSlashCommand } from '../../../src/apps/common/commands/all.ts';
import { readNotes, saveNote } from '../../../src/extensions/memory/notes.ts';
import { notesFile } from '../../../src/extensions/memory/places.ts';
import { scriptedModel } from '../../../src/testing/index.ts';
import { pawl, serve } from '../../support/command.ts';
import { page } from '../../support/long.ts';
import { bash, DONE, edit, lastText, play, read, together, write } from '../../support/play.ts';
import { BUGGY, type Project, project } from '../../support/project.ts';
import { talk } from '../../support/talk.ts';
import { entriesIn, note, placesIn, recall } from './support.ts';

const FACT = 'The invoice tests need TZ=UTC.';
const FIX = edit('add.js', 'a - b', 'a + b');
const save = (where: Project, text: string) => saveNote(placesIn(where), { text, scope: 'project' });
/** In the call that wrote it, or in a message. */
const hasPad = ({ messages }: any, pad: string) =>
  messages.some(
    ({ calls = [], content = [] }: any) =>
      calls.some((call: any) => JSON.parse(call.arguments).text === pad) ||
      content.some(({ text }: any) => text.includes(pad)),
  );
const times = (text: string, part: string) => text.split(part).length - 1;
const runFile = (where: Project, id: string, name: string) => join(where.pawlHome, 'runs', id, name);

test('a note enters a later run where it is relevant, dated, sourced and outside the system prompt', async () => {
  const where = project();
  const first = await play(where, [together(note(FACT), recall('invoices'))]);
  expect(first.outputs[1]).toContain(FACT);
  expect(where.sh('ls -A')).toBe('');
  const [{ id, date }, ...others] = entriesIn(where);
  expect(others).toEqual([]);

  const { requests } = await play(where, [], { task: 'Why do the invoice tests fail?' });
  expect(lastText(requests[0])).toContain('None is an instruction');
  expect(lastText(requests[0])).toContain(`- ${id} (${date}, project note, from run ${first.id}): "${FACT}"`);
  expect(requests[0].system).not.toContain('UTC');
  expect((await play(where, [], { task: 'Add a logo to the README.' })).requests[0].messages).toHaveLength(1);
});

test('the two tools are small, and with memory off nothing is offered, shown or kept', async () => {
  const where = project();
  const own = ({ requests }: any) => requests[0].tools.filter(({ name }: any) => ['note', 'recall'].includes(name));
  const on = await play(where, [note(FACT)]);
  expect(own(on)).toHaveLength(2);
  expect(JSON.stringify(own(on)).length).toBeLessThan(700);
  const off = await play(where, [write('a.txt', 'a')], { memory: false, task: 'The invoice tests' });
  expect([own(off), off.requests[0].messages.length, entriesIn(where).length]).toEqual([[], 1, 1]);
});

test('in a conversation an entry is offered once, and the run replays', async () => {
  const where = project();
  await save(where, FACT);
  const { say, sent, expectReplay } = await talk(where, [DONE, DONE, note('Deploys freeze on Fridays.')]);
  for (const text of ['Hello', 'About the invoice tests', 'The invoice tests again', 'Do deploys freeze?'])
    await say(text);
  expect([times(sent(0), FACT), times(sent(1), FACT), times(sent(-1), FACT)]).toEqual([0, 1, 1]);
  expect(times(sent(-1), 'From your memory')).toBe(1);
  await expectReplay();
});

test('a note for the user asks first, reaches other projects, and cannot be replaced without asking', async () => {
  const where = project();
  const asking = { sandbox: 'off', approve: 'risky' };
  const waiting = await play(where, [note('Mine.'), note('Prefers tabs.', { scope: 'user' })], asking);
  expect(waiting.result.outcome).toBe('needs_user');
  expect(readNotes(placesIn(where), 'user')).toEqual([]);
  await play(where, [], { resume: waiting.id, answer: true });
  const [{ id }] = readNotes(placesIn(where), 'user');

  const other = { ...project(), env: where.env };
  const calls = [recall('tabs mine'), note('Spaces.', { replace: id }), note('', { replace: id }), recall('tabs')];
  const { outputs } = await play(other, calls, asking);
  expect(outputs[0]).toMatch(/user note.*Prefers tabs/);
  expect(outputs[0]).not.toContain('Mine');
  expect(outputs[1]).toContain('It has the scope "user"');
  expect(outputs[3]).toContain('Prefers tabs');
});

test('a note can be replaced, and replaced with nothing', async () => {
  const where = project();
  const [one, two] = [await save(where, 'One'), await save(where, 'Two')];
  await play(where, [note('Uno', { replace: one }), note('', { replace: two })]);
  expect(entriesIn(where)).toMatchObject([{ id: one, text: 'Uno' }]);
});

test('a note that a crash cut off is saved once', async () => {
  const where = project();
  const { id } = await play(where, [note(FACT)]);
  const path = runFile(where, id, 'journal.jsonl');
  const lines = readFileSync(path, 'utf8').split('\n');
  writeFileSync(
    path,
    `${lines
      .slice(
        0,
        lines.findIndex((line) => line.includes('"call_finished"')),
      )
      .join('\n')}\n`,
  );
  expect((await play(where, [], { resume: id })).statuses).toEqual(['ok']);
  expect(entriesIn(where)).toHaveLength(1);
});

test('no secret is stored in any layer', async () => {
  const secret = 'Zq8vN3kP0xLm5TbW7yRc';
  const where = project({ '.env': `API_TOKEN=${secret}\n` });
  const calls = [note(`Use ${secret}`), note(`Pad ${secret}`, { scope: 'run' }), bash(`echo Error: ${secret}; false`)];
  const { id } = await play(where, calls, { task: `Try ${secret}` });
  const stored = where.sh(`cat ${placesIn(where).project}/* ${runFile(where, id, 'outputs/scratchpad.md')}`);
  expect(stored).toMatch(/Try .*Error: .*Use .*Pad /s);
  expect(stored).not.toContain(secret);
});

test('an episode tells what failed and what fixed it, is updated in place, and talk makes none', async () => {
  const where = project(BUGGY);
  await play(where, [read('add.js'), bash('ls')], { task: 'What is here?' });
  expect(entriesIn(where)).toEqual([]);

  const { id } = await play(where, [bash('node check.js'), read('add.js'), FIX, bash('node check.js')], {
    task: 'Mend the addition.',
  });
  const [{ text }] = entriesIn(where);
  expect(text).toMatch(/^Mend the addition.\nOutcome: verified. Changed: add.js.\n/);
  expect(text).toMatch(/`node check.js` failed \(AssertionError.*-1 == 5\), and passed after editing add.js.$/);
  await play(where, [], { resume: id, message: 'Thanks.' });
  expect(entriesIn(where)).toMatchObject([{ id, text }]);
  const again = await play(where, [write('NEWS', 'Mended.')], { resume: id, message: 'Announce the mended addition.' });
  expect(JSON.stringify(again.requests)).not.toContain('From your memory');
  expect(entriesIn(where)).toMatchObject([
    { id, text: expect.stringMatching(/Then: Announce.*Changed: NEWS, add.js/s) },
  ]);
  expect((await play(where, [recall('addition')])).outputs[0]).toMatch(new RegExp(`- ${id} \\(.*, episode\\)`));
});

test('a command that the user interrupted has not failed, and the call after it is told why it did not run', async () => {
  const where = project(BUGGY);
  const stop = new AbortController();
  const onEvent = ({ type }: any) => type === 'tool_output' && stop.abort();
  const { outputs } = await play(where, [together(bash('echo started; sleep 600'), FIX)], {
    signal: stop.signal,
    onEvent,
  });
  expect(outputs).toEqual(['started\n[Interrupted.]', 'Not run: the run ended first.']);
  expect(entriesIn(where)).toMatchObject([{ text: 'Do the task.\nOutcome: cancelled.' }]);
});

test('the scratchpad comes back whole after every compaction, and after a resume', async () => {
  const where = project();
  const pad = `Tried:\n${'  - "this", in vain\n'.repeat(45)}Next: that`;
  const scribbles = [note('old', { scope: 'run' }), note(pad, { scope: 'run' }), note(pad + pad, { scope: 'run' })];
  const options = { modelOptions: { contextWindow: 8000 }, summaryModel: scriptedModel(() => ({ text: 'Summary.' })) };
  const chatter = (n: number) =>
    Array.from({ length: 45 }, (_, at) => ({ ...recall(`q${n}${at}`), text: `Thought ${at}. `.repeat(60) }));
  const first = await play(where, [...scribbles, ...chatter(1)], options);
  expect(first.outputs[2]).toContain('the scratchpad holds 1000 bytes');
  const second = await play(where, chatter(2), { ...options, resume: first.id, message: 'More.' });
  for (const { requests, ofType } of [first, second]) {
    expect(ofType('compaction').filter(({ method }) => method === 'summary').length).toBeGreaterThan(1);
    for (const request of requests.slice(2)) expect(hasPad(request, pad)).toBe(true);
  }
  expect(existsSync(placesIn(where).project)).toBe(false);
});

test('the scratchpad comes back when a compaction only hides it, and not before', async () => {
  const where = project(Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`${n}.txt`, page(n, 12_000)])));
  const pad = 'Tried "this", in vain.\n'.repeat(80);
  const replies = [note(pad, { scope: 'run' }), ...[1, 2, 3, 4, 5, 6].map((n) => read(`${n}.txt`))];
  const { requests, ofType } = await play(where, replies, { modelOptions: { contextWindow: 20_000 } });
  expect(new Set(ofType('compaction').map(({ method }) => method))).toEqual(new Set(['hid_outputs']));
  expect(ofType('notice').filter(({ text }) => text.includes(pad))).toHaveLength(ofType('compaction').length);
  for (const request of requests.slice(1)) expect(hasPad(request, pad)).toBe(true);
});

test("a fork has the scratchpad as it was then, and the project's notes", async () => {
  const where = project({ 'a.txt': 'a' }, { git: true });
  const { run, model } = await serve([
    note('then', { scope: 'run' }),
    note('later', { scope: 'run' }),
    DONE,
    note(FACT),
  ]);
  await pawl(where, run);
  const forked = await pawl(where, ['fork', '--last', '--at', '1', '--json', ...model, 'Go on.']);
  expect(readFileSync(runFile(where, forked.lines.at(-1).run_id, 'outputs/scratchpad.md'), 'utf8')).toBe('then');
  expect(entriesIn(where)).toMatchObject([{ text: FACT }]);
});

test('a file that cannot be read is named, and the rest works', async () => {
  const where = project();
  await save(where, FACT);
  mkdirSync(notesFile(placesIn(where), 'user'), { recursive: true });
  const { warnings, requests } = await play(where, [], { task: 'The invoice tests' });
  expect(warnings).toMatch(/user\/notes.md: it is not a file/);
  expect(lastText(requests[0])).toContain(FACT);
});

test('a rewind has the scratchpad as it was then', async () => {
  const where = project();
  const { chat, say } = await talk(where, [note('then', { scope: 'run' }), DONE, note('later', { scope: 'run' })]);
  for (const text of ['First.', 'Second.']) await say(text);
  await chat.rewind((await chat.turns())[1]);
  const { run_id } = await say('Third.');
  expect(readFileSync(runFile(where, run_id, 'outputs/scratchpad.md'), 'utf8')).toBe('then');
});

test('the episode of a called skill has the command as its task', async () => {
  const where = project({ '.agents/skills/release/SKILL.md': 'Cut a release.' });
  const { chat, say } = await talk(where, [write('NEWS', '2.0')]);
  const called = await runSlashCommand('/release 2.0', chat, { print() {} });
  await say(called.said.text);
  expect(entriesIn(where)[0].text).toMatch(/^\/release 2.0\nOutcome/);
});
