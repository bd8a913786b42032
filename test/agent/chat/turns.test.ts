import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { imageFrom } from '../../../src/agent/chat/images.ts';
import { bash, call, DONE, edit, read, together, write } from '../../support/play.ts';
import { BUGGY, project, stillRuns } from '../../support/project.ts';
import { talk } from '../../support/talk.ts';
import { HAS_SANDBOX } from '../../support/walls.ts';

const FIX = edit('add.js', 'a - b', 'a + b');
const CHECKED = { checks: ['node check.js'] };
const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);
const messagesOf = (body: string) => JSON.parse(body).messages;

describe('turns', () => {
  test('the model hears once that a file has changed since it was read, and not at every turn', async () => {
    const p = project({ a: '1', b: '1' });
    const t = await talk(p, [read('a'), read('b'), DONE, DONE, read('a'), DONE, DONE]);
    const heard = () => t.sent(t.server.requests.length - 1).match(/(?<=since you read it: )[^.]*/g);
    await t.say('Look.');
    p.write({ a: '22', b: '22' });
    await t.say('And now?');
    await t.say('Look again.');
    expect(heard()).toEqual(['a, b']);
    p.write({ a: '333' });
    await t.say('And now?');
    expect(heard()).toEqual(['a, b', 'a']);
    await t.expectReplay();
  });

  test('each request extends the one before, and each receipt is for its own turn', async () => {
    const prices = { 'openai-compatible/scripted': { input: 1, output: 1 } };
    const t = await talk(project(BUGGY), [FIX, { text: 'Fixed.' }, { text: 'It subtracted.' }], { ...CHECKED, prices });
    const [first, second] = [await t.say('Fix it.'), await t.say('What was wrong?')];

    expect(first).toMatchObject({ outcome: 'verified', steps: 2, changed_files: ['add.js'] });
    expect(second).toMatchObject({ outcome: 'unverified', reason: 'no_changes', steps: 1, changed_files: [] });
    expect(second.message).toBe('No file changed in this turn, so the checks did not run again.');
    expect(t.ofType('check_started')).toHaveLength(1);
    expect(messagesOf(t.sent(2)).slice(0, messagesOf(t.sent(1)).length)).toEqual(messagesOf(t.sent(1)));
    expect(t.ofType('file_written')).toMatchObject([
      { before: BUGGY['add.js'], after: expect.stringContaining('a + b') },
    ]);
    const spending = await t.chat.spending();
    expect(spending.byTurn.map(({ text, requests }) => [text, requests])).toEqual([
      ['Fix it.', 2],
      ['What was wrong?', 1],
    ]);
    expect(spending.total.costUsd).toBeCloseTo(first.cost_usd + second.cost_usd, 12);
    expect(t.chat.status().turnCostUsd).toBeCloseTo(second.cost_usd, 12);
    expect(await t.expectReplay()).toBe(3);
  });

  test('the past is what was heard, without what is live only', async () => {
    const t = await talk(project(BUGGY), [bash('echo hi'), FIX, { text: 'Fixed.' }], CHECKED);
    await t.say('Fix it.');
    await t.say('Thanks.');
    const past = [];
    for await (const event of t.chat.past()) past.push(event);
    const live = ['status', 'text_delta', 'tool_output', 'check_output', 'file_written'];
    expect(past).toEqual(t.events.filter(({ type }) => !live.includes(type)));
  });

  test('a message that cannot be sent leaves no run behind', async () => {
    const t = await talk(project(), [], { model: 'anthropic/claude-sonnet-5-6', baseUrl: undefined });
    await expect(t.say('Hello.')).rejects.toThrow(/ANTHROPIC_API_KEY/);
    expect(t.chat.status()).toMatchObject({ isStored: false, isBusy: false });
    expect(await t.chat.recent(5)).toEqual([]);
  });

  test("the files stay watched between turns, and what changes then is the user's", async () => {
    const p = project({ shared: '1\n' });
    const t = await talk(p, [bash('echo a > first'), { text: 'One.' }, bash('echo 3 >> shared'), { text: 'Two.' }]);
    const leases = () => readdirSync(p.pawlHome, { recursive: true }).filter((path) => /leases\//.test(String(path)));
    await t.say('First.');
    const held = leases();
    p.sh('echo 2 >> shared; echo mine > users');
    expect((await t.say('Second.')).changed_files).toEqual(['first', 'shared']);
    await t.chat.undo();
    expect(p.sh('cat first shared users').split(/\s+/).filter(Boolean)).toEqual(['a', '1', '2', 'mine']);
    expect([held.length, leases()]).toEqual([1, held]);
    await t.chat.close();
    expect(leases()).toEqual([]);
  });

  test("a change between turns that the watcher cannot hear is the user's too", async () => {
    const p = project({ shared: '1\n' });
    const t = await talk(p, [bash('echo a > first'), { text: 'One.' }, bash('echo 3 >> shared'), { text: 'Two.' }]);
    await t.say('First.');
    p.sh('ln shared ../other-name; echo 2 >> ../other-name; rm ../other-name');
    await t.say('Second.');
    await t.chat.undo();
    expect(p.text('shared')).toBe('1\n2\n');
  });

  test('a standing warning is given once', async () => {
    const t = await talk(project(), []);
    await t.say('One.');
    await t.say('Two.');
    expect(t.ofType('warning').filter(({ message }) => message.includes('price'))).toHaveLength(1);
  });

  test('a question ends the turn, and the next message answers it', async () => {
    const t = await talk(project(), [call('stop', { question: 'Tabs or spaces?' }), { text: 'Tabs it is.' }]);
    expect(await t.say('Format it.')).toMatchObject({ outcome: 'needs_user', message: 'Tabs or spaces?' });
    expect((await t.say('Tabs.')).answer).toBe('Tabs it is.');
  });

  test('images go with the message, and a huge paste goes to a file that the model can read', async () => {
    const pathIn = (body: string) => /All of it is in (\S+):/.exec(body)?.[1] as string;
    const t = await talk(project(), [
      { text: 'A dot.' },
      (request: any) => read(pathIn(request.text), { offset: 50_000, limit: 1 }),
    ]);
    await t.chat.send({ text: 'What is this?', images: [imageFrom('dot.png', PIXEL)] });
    expect(t.sent(0)).toContain(`data:image/png;base64,${PIXEL.toString('base64')}`);

    const paste = Array.from({ length: 100_000 }, (_, n) => `line ${n + 1}.`).join('\n');
    await t.say(paste);
    expect(t.sent(1).length).toBeLessThan(30_000);
    expect(readFileSync(pathIn(t.sent(1)), 'utf8')).toBe(paste);
    expect(t.ofType('tool_finished')[0].output).toContain('line 50000.');
  });

  test("the user's own command is told with the next message, without its secrets", async () => {
    const where = project({ '.env': 'API_TOKEN=tok_8f3a9c2e71b64d05\n' });
    const t = await talk(where, []);
    await t.chat.shell('cat .env; touch ../outside; exit 3');
    await t.say('See?');
    await t.say('And?');
    expect(where.text('../outside')).toBe('');
    expect(t.ofType('shell_finished')).toMatchObject([{ exit_code: 3 }]);
    expect(t.sent(1).match(/which exited with code 3/g)).toHaveLength(1);
    expect(t.sent(1)).not.toContain('tok_8f3a');
  });

  test('the user hears that what their own command left running was stopped', async () => {
    const t = await talk(project(), []);
    await t.chat.shell('echo nothing left');
    expect(t.ofType('warning')).toEqual([]);
    await t.chat.shell('sleep 600 &');
    expect(t.ofType('warning')).toMatchObject([{ message: expect.stringContaining('left running was stopped') }]);
  });

  test.runIf(HAS_SANDBOX)('the temp folder outlives a turn', async () => {
    const t = await talk(project(), [bash('echo kept > $TMPDIR/note'), { text: 'Noted.' }, bash('cat $TMPDIR/note')]);
    await t.say('Note it.');
    await t.say('Read it.');
    expect(t.ofType('tool_finished')[1].output).toContain('kept');
    expect(t.sent(-1)).not.toContain('temp folder is empty');
  });

  test('live output goes on beyond the first 64 KiB', async () => {
    const t = await talk(project(), [bash('seq 100000; sleep 0.2; echo the end')]);
    await t.say('Count.');
    expect(t.ofType('tool_output').at(-1).text).toContain('the end');
    expect(
      t
        .ofType('tool_output')
        .map(({ text }) => text)
        .join('').length,
    ).toBeLessThan(100_000);
  });
});

describe('steering and follow-ups', () => {
  test('steering arrives at the next step, and a follow-up only after the verdict', async () => {
    const speak = () => {
      t.chat.queue({ text: 'Then explain.' });
      t.chat.steer({ text: 'Mind the style.' });
      return FIX;
    };
    const t = await talk(project(BUGGY), [speak, { text: 'Fixed.' }, { text: 'Explained.' }], CHECKED);
    await t.say('Fix it.');
    expect(messagesOf(t.sent(1)).slice(-2)).toMatchObject([
      { role: 'tool' },
      { role: 'user', content: 'Mind the style.' },
    ]);
    expect(t.sent(1)).not.toContain('Then explain.');
    expect(t.ofType('turn_ended').map(({ result }) => result.outcome)).toEqual(['verified', 'unverified']);
    expect(await t.expectReplay()).toBe(3);
  });

  test('steering during the final answer is heard before the work is judged, and does not excuse it', async () => {
    const answer = () => {
      t.chat.steer({ text: 'Is that all?' });
      return { text: 'Done.' };
    };
    const t = await talk(project(BUGGY), [write('x.txt', 'x'), answer, { text: 'Yes.' }, FIX], CHECKED);
    expect((await t.say('Fix it.')).outcome).toBe('verified');
    expect(t.sent(2)).toContain('Is that all?');
    expect(t.ofType('check_finished').map(({ status }) => status)).toEqual(['failed', 'passed']);
    await t.expectReplay();
  });

  test('wherever steering and interrupts fall, nothing said is lost, every call has one result, and it replays', async () => {
    const act = fc.constantFrom('nothing', 'steer', 'queue', 'interrupt', 'configure');
    const step = fc.record({ act, on: fc.constantFrom('request', 'reply', 'tool_started', 'tool_finished') });
    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 6 }), async (steps) => {
        const [left, said] = [[...steps], [] as string[]];
        function onEvent({ type }: any) {
          const next = left[0]?.on === type ? left.shift()?.act : undefined;
          if (next === 'steer' || next === 'queue') t.chat[next]({ text: said[said.push(`Word ${said.length}.`) - 1] });
          if (next === 'interrupt') t.chat.interrupt();
          if (next === 'configure') t.chat.configure({ mode: 'auto' });
        }
        const work = (n: number) => (n % 3 === 2 ? { text: 'Done.' } : together(write(`f${n}`, 'x'), read(`f${n}`)));
        const t = await talk(
          project(),
          Array.from({ length: 9 }, (_, n) => work(n)),
          { onEvent, checks: [] },
        );
        await t.say('Go.');
        left.length = 0;
        await t.say(['Finish.', ...t.chat.takeBack().map(({ text }) => text)].join(' '));

        const messages = messagesOf(t.sent(-1));
        const ids = messages.flatMap((message: any) => message.tool_calls?.map(({ id }: any) => id) ?? []);
        expect(messages.flatMap((message: any) => message.tool_call_id ?? [])).toEqual(ids);
        for (const words of said) expect(t.sent(-1).split(words)).toHaveLength(2);
        await t.expectReplay();
      }),
      { seed: 5, numRuns: 12 },
    );
  });
});

describe('interrupts', () => {
  test('an interrupt stops the command, and leaves what was typed ahead unsent', async () => {
    const where = project();
    function onEvent({ type }: any) {
      if (type !== 'tool_output') return;
      t.chat.steer({ text: 'Wait.' });
      t.chat.interrupt();
    }
    const t = await talk(where, [bash('echo $$ > pid; echo up; sleep 60')], { onEvent });
    expect((await t.say('Sleep.')).outcome).toBe('cancelled');
    expect(stillRuns(where, 'pid')).toBe(false);
    expect(t.chat.status().isUnfinished).toBe(true);
    expect(t.chat.takeBack()).toMatchObject([{ text: 'Wait.' }]);
    expect((await t.chat.send())?.outcome).toBe('unverified');
  });

  test('talk after an interrupt checks the half-done work, and does not send the model back to it', async () => {
    const hang = () => new Promise(() => t.chat.interrupt());
    const t = await talk(
      project(BUGGY),
      [write('x.txt', 'x'), hang, { text: 'I wrote x.' }, { text: 'Yes.' }],
      CHECKED,
    );
    await t.say('Fix it.');
    expect((await t.say('What did you do?')).outcome).toBe('failed');
    expect((await t.say('Really?')).reason).toBe('no_changes');
    expect(t.server.requests).toHaveLength(4);
    await t.expectReplay();
  });

  test('a claim with no change is held against a check that was given', async () => {
    const t = await talk(project(BUGGY), [], CHECKED);
    expect((await t.say('Make the tests pass.')).outcome).toBe('failed');
  });

  test('a skipped check makes that turn unverified, and the next is checked again', async () => {
    const where = project({ ...BUGGY, slow: '' });
    const skip = ({ type }: any) => type === 'check_output' && where.text('slow') === '' && t.chat.skipCheck();
    const checks = ['echo checking; if [ -f slow ]; then sleep 60; fi; node check.js'];
    const t = await talk(where, [FIX, { text: 'Fixed.' }, bash('rm slow')], { checks, onEvent: skip, approve: 'auto' });
    expect(t.chat.skipCheck()).toBe(false);
    expect(await t.say('Fix it.')).toMatchObject({ outcome: 'unverified', reason: 'check_skipped' });
    expect((await t.say('Speed it up.')).outcome).toBe('verified');
  });
});

describe('errands', () => {
  test('check runs the checks on the files as they are, without the model', async () => {
    const where = project(BUGGY);
    const t = await talk(where, [FIX], CHECKED);
    await t.say('Fix it.');
    where.write(BUGGY);
    expect(await t.chat.check()).toMatchObject({
      outcome: 'failed',
      message: expect.stringMatching(/^`node check.js` exited [^-]*$/),
    });
    await t.chat.configure({ checks: ['true'] });
    expect((await t.chat.check()).outcome).toBe('verified');
    expect(t.server.requests).toHaveLength(2);
  });

  test("compact summarises with the user's focus, and keeps the run's outcome", async () => {
    const where = project({ ...BUGGY, 'big.txt': 'many words here\n'.repeat(500) });
    const t = await talk(where, [read('big.txt'), FIX, { text: 'Fixed.' }, { text: 'THE SUMMARY' }], CHECKED);
    await t.say('Fix it.');
    const before = await t.chat.context();
    await t.chat.compact('the parser');
    expect(t.sent(3)).toContain('focus on this: the parser');
    expect(before?.parts.map(({ name }) => name)).toContain('Results of read');
    expect((await t.chat.context())?.tokens).toBeLessThan(before.tokens - 1000);
    expect(await t.chat.recent(1)).toMatchObject([{ outcome: 'verified' }]);
    expect(t.ofType('turn_ended')).toHaveLength(1);

    await t.say('And now?');
    expect(t.sent(4)).toMatch(/Fix it\..*THE SUMMARY/);
    expect(t.sent(4)).not.toContain('many words here\\n');
    await t.expectReplay();
  });

  test('a conversation that is too short is left as it is', async () => {
    const t = await talk(project(), []);
    await expect(t.chat.compact()).rejects.toThrow('nothing to compact');
    await t.say('Hi.');
    await t.chat.compact();
    expect(t.ofType('warning').at(-1).message).toContain('would not make');
    expect(t.server.requests).toHaveLength(1);
  });
});
