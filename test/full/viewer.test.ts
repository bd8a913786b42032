// The built viewer in a real Chromium, on real runs of a scripted model.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { damage, editJournal } from '../apps/export/support.ts';
import { listening, view } from '../apps/viewer/support.ts';
import { pawl, serve, startPawl } from '../support/command.ts';
import { bash, call, edit, play, read, together, write } from '../support/play.ts';
import { png } from '../support/png.ts';
import { BUGGY, type Project, project } from '../support/project.ts';
import { delegate, playTeam } from '../support/team.ts';
import { open, type Tab } from './viewer-support.ts';

const PRICED = { prices: { input: 10, output: 0, cacheRead: 1 } };
const cached = (reply: object, input: number, cacheRead: number) => ({
  ...reply,
  usage: { input, output: 10, cacheRead },
});

/** A note misleads the model, a check fails, and the second edit is right. */
async function misledRun() {
  const p = project({ ...BUGGY, 'NOTES.md': 'add() is meant to multiply.\n', 'shot.png': png(30, 20) });
  const replies = [
    cached({ ...together(read('add.js'), read('shot.png')), reasoning: 'First the source.' }, 10_000, 0),
    cached(read('NOTES.md'), 11_000, 10_000),
    cached(bash('seq -f "entry %g" 5000'), 12_000, 11_000),
    cached({ ...edit('add.js', 'a - b', 'a * b'), text: 'It is meant to multiply.' }, 20_000, 0),
    cached({ text: 'Fixed.' }, 21_000, 20_000),
    cached(bash("sed -i 's/a \\* b/a + b/' add.js"), 22_000, 21_000),
    cached({ text: 'Now `add` adds.' }, 23_000, 22_000),
  ];
  return { p, ...(await play(p, replies, { task: 'Fix add', checks: ['node check.js'], modelOptions: PRICED })) };
}

async function exported(p: Project, id: string) {
  const file = join(p.base, 'run.html');
  expect(await pawl(p, ['export', id, '--format', 'html', '--output', file])).toMatchObject({ code: 0 });
  return pathToFileURL(file).href;
}

/** What the server and the file must both show of `misledRun`. */
async function walk({ page, shows, click, press, until, textOf }: Tab, id: string, requests: object[]) {
  await shows('.verdict', /^Verified node check.js passed/);
  await shows('.figures', /^Steps 7 Cost \$0\.434\d* Time .* Tokens in 119,000 Cached 71% Tokens out 70$/);
  await shows(
    '.sheet .facts',
    /Answer Now add adds\. Checks node check.js: passed.* Changed add.js Failures Step 5 Fixed\. check failed/,
  );
  await shows(
    '.rows .row',
    /1 read add.js · read shot.png image.* 3 bash seq.* cut.* 4 edit add.js cache miss diff.* check passed/,
  );

  await press('j');
  await shows('article', /^Start Task Fix add System prompt Tools/);
  await press('j');
  await shows('article', /^Step 1 10,000 tokens in.* Reasoning First the source\. read add.js .*=> a - b/);
  await until(() => page.locator('img').evaluate((image: any) => image.naturalWidth)).toBe(30);
  await press('n');
  await shows('.line.removed .changed, .line.added .changed', '- | *');
  await shows('.fork code', `pawl fork ${id} --at 4`);
  await press('n');
  await shows('.check', /^Check node check.js exit code 1 .* failed .*6 == 5/);
  await shows('.notice', 'Pawl told the model');
  await press('p');
  await shows('h2', 'Step 4');

  await press('m');
  await shows('.message[open]', /^tool .* new .*entry 1 /);
  await click('button', 'Raw');
  await until(() => page.locator('.raw').textContent()).toBe(JSON.stringify(requests[3]));
  await press('m');
  await press('k');
  await shows('.cut', /^Cut from this output: lines \d+ to \d+$/);
  const [from, to] = (await textOf('.cut')).match(/\d+/g) ?? [];
  await click('.cut summary');
  await shows('.cut .block', new RegExp(`^entry ${from} .* entry ${to}$`));
  expect(JSON.stringify(requests[3])).not.toContain(`entry ${from}\\n`);

  await press('/');
  await page.getByLabel('Search this run').fill('MEANT to multiply');
  await shows(
    'h4, .hit header',
    'It first entered the context at step 2 | Step 2 Result of read NOTES.md | 1 other place | Step 4 The model',
  );
  await press('Enter');
  await shows('h2, mark', 'Step 2 | meant to multiply');

  await press('3');
  await shows('a.line', /^1 - .*a - b; step 4 \| 1 \+ .*a \+ b; step 6$/);
  await click('a.line.added');
  await shows('article', /^Step 6 .*sed -i/);

  await press('2');
  await shows('.misses', /^Step 4 missed: the provider dropped it/);
  await shows(
    '.charts h3',
    /^Context at most 23,000 tokens.* Cost \$0\.434.* Cache 71%.* Time model .* tools .* harness /,
  );
  const chart = page.getByLabel('Context').locator('.u-over');
  await chart.hover();
  await shows('[aria-label=Context] .u-legend', /^Step4Replies\d{3}Command output\d\d,\d+Files\d,\d+Prompt\d,/);
  await shows('[aria-label=Cost] .u-legend', /^Step4Cost\$0\.20/);
  await chart.click();
  await shows('h2', 'Step 4');
}

test('the list, and every view of a run', async () => {
  const { p, id, requests } = await misledRun();
  await play(p, [call('stop', { reason: 'No.' })], { task: 'Paint it', modelOptions: { id: 'scripted/other' } });
  const { url, origin } = await view(p);
  const tab = await open(url);
  const { page, shows, press, until } = tab;

  await shows('a.run', /^failed Paint it .* other 1 – .* \| verified Fix add .* model 7 \$0\.434/);
  expect(page.url()).toBe(`${origin}/#/`);
  await page.getByLabel('outcome').selectOption('failed');
  await shows('a.run', /^failed[^|]*$/);
  await press('Escape');
  await press('/');
  await page.keyboard.type('fix');
  await shows('.empty', 'No run fits.');
  await page.getByLabel('outcome').selectOption('');
  await shows('a.run', /^verified[^|]*$/);
  for (const key of ['Escape', 'j', 'Enter']) await press(key);
  await walk(tab, id, requests);

  // A link to a step holds no token: a new tab gets it from the old one.
  expect(page.url()).toBe(`${origin}/#/runs/${id}/steps/4`);
  const second = await page.context().newPage();
  await second.goto(page.url());
  await second.getByRole('heading', { name: 'Step 4' }).waitFor();
  await second.close();

  await press('?');
  await shows('dialog', 'Light or dark');
  await press('Escape');

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  await until(background).not.toBe(light);
  await press('t');
  await until(background).toBe(light);

  await page.setViewportSize({ width: 360, height: 700 });
  const overflowing = () =>
    page.evaluate(
      () => [...document.querySelectorAll('html, .pane')].filter((it) => it.scrollWidth > it.clientWidth).length,
    );
  const views = {
    '': '.verdict',
    '/steps/6': '.patch',
    '/steps/4/seen': '.message',
    '/charts': 'canvas',
    '/compare': 'a.run',
  };
  for (const [path, selector] of Object.entries(views)) {
    await tab.go(`runs/${id}${path}`);
    await page.locator(selector).first().waitFor();
    await until(overflowing).toBe(0);
  }
});

test('the exported file shows the same, once the run is gone', async () => {
  const { p, id, requests } = await misledRun();
  const url = await exported(p, id);
  for (const folder of [p.pawlHome, p.dir]) rmSync(folder, { recursive: true });
  await walk(await open(url, { offline: true }), id, requests);
});

test('the fork command works, and the two runs are shown from where they diverge', async () => {
  const p = project({ 'a.txt': 'one\n' });
  const { id } = await play(p, [read('a.txt'), bash('pwd'), write('a.txt', 'left\n')]);
  const { url, token, origin } = await view(p, id);
  const { page, shows, click, go, textOf } = await open(origin);

  await page.getByLabel('Token').fill(`${token}x`);
  await click('button', 'Open');
  await shows('.problem', 'The token is missing or wrong');
  await page.getByLabel('Token').fill(url);
  await click('button', 'Open');
  await shows('a.run', id);

  await go(`runs/${id}/steps/2`);
  await shows('.fork code', '--at 2');
  const { model } = await serve([write('a.txt', 'right\n')]);
  const { lines } = await pawl(p, [...(await textOf('.fork code')).split(' ').slice(1), ...model, '--json']);
  await click('.tabs a', 'compare');
  await click('a.run', `forked at step 2 · ${lines.at(-1).run_id}`);
  await shows('.sheet > h3', 'They diverge at step 3');
  await shows('.excerpt mark', 'left\\n"} | right\\n"}');
  await shows('.side .line.added', '1 + left | 1 + right');

  await go(`runs/${lines.at(-1).run_id}/steps/1`);
  await shows('.fork code', `pawl fork ${id} --at 1`);
  await shows('.origin', `Forked from step 2 of ${id}`);
});

test('a live run appears and grows, and one that is killed says so', async () => {
  const p = project();
  const viewer = await view(p);
  const { shows, click, press } = await open(viewer.url);
  await shows('.empty', 'No runs yet');

  const waitFor = (file: string) => bash(`until [ -e ${file} ]; do sleep 0.05; done; echo "saw ${file}"`);
  const { run } = await serve([waitFor('first'), waitFor('second')]);
  const { child, finished } = startPawl(p, run);
  await click('a.run', 'running');
  await click('a.follow');
  await shows('article', /^Step 1 .*-e first.* running/);
  p.write({ first: '' });
  await shows('article', /^Step 2 .*-e second.* running/);

  child.kill('SIGKILL');
  await finished;
  await shows('h1, .call .badge', 'unfinished Do the task. | unfinished');
  await press('k');
  await shows('.call', / ok .*saw first$/);
  await press('g');
  await shows('.verdict', 'pawl resume goes on with it');
  await pawl(p, ['resume', '--last']);
  await shows('.verdict', /^Unverified/);
  await shows('.sheet .facts', 'Next Give a check with --check.');

  viewer.child.kill();
  await shows('.problem', 'Pawl does not answer');
});

test('markup from a task, a model, a file or a command stays text, in the page and in the file', async () => {
  const markup = '</script><script>alert(1)</script><img src=x onerror=alert(2)><!-- [a](javascript:alert(3)) $& ';
  const name = '<img src=x onerror=alert(4)>.txt';
  const p = project({ 'page.html': markup });
  const replies = [
    {
      ...together(bash('cat page.html'), write(name, `${markup}\u202e\n`), call('<img src=x>', markup)),
      text: markup,
      reasoning: markup,
    },
    { text: `\`${markup}\`` },
  ];
  const { id } = await play(p, replies, { task: markup, checks: ['cat page.html'] });
  const [{ url }, file] = await Promise.all([view(p), exported(p, id)]);

  for (const address of [url, file]) {
    const { page, shows, go, textOf } = await open(address);
    const views = {
      '': 'h1, a.run',
      [`runs/${id}`]: '.sheet .facts',
      [`runs/${id}/steps/1`]: '.call > .block',
      [`runs/${id}/steps/2`]: '.check',
      [`runs/${id}/steps/2/seen`]: '.message[open]',
      [`runs/${id}/search?text=${encodeURIComponent(markup)}`]: '.hit mark',
      [`runs/${id}/compare/${id}?from=1`]: '.side',
      [`runs/${id}/changes`]: '.line.added',
    };
    for (const [path, selector] of Object.entries(views)) {
      await go(path);
      await shows(selector, markup.trim());
      expect(await page.locator('#page :is(script, img, a:not([href^="#/"]))').count(), path).toBe(0);
    }
    expect(await textOf('.file')).toMatch(/^<img src=x onerror=alert\(4\)>\.txt .*\\u\{?202e/i);
  }
});

test('a damaged run shows what is readable', async () => {
  const p = project({ 'a.txt': 'alpha' });
  const { id } = await play(p, [read('a.txt'), write('b.txt', 'beta'), bash('echo gamma')]);
  damage(p, id, 'reply');
  damage(p, id, 'request');
  // It is still JSON, with a wrong type inside.
  editJournal(p, id, (lines) => [...lines, '{"type":"user_message","text":"x","images":7,"at":"never"}']);
  const lost = join(p.pawlHome, 'runs', '20200101-000000-lost');
  mkdirSync(lost);
  writeFileSync(join(lost, 'journal.jsonl'), '\0\0\0');
  rmSync(join(p.pawlHome, 'workspaces'), { recursive: true });
  const [{ url }, file] = await Promise.all([view(p), exported(p, id)]);

  for (const address of [url, file]) {
    const { shows, go } = await open(address);
    if (address === url) await shows('a.run', /^unverified .* \| unreadable .*has lost its start/);
    await go(`runs/${id}/steps/0`);
    await shows('main > .problem', /2 damaged lines, the first at line \d+\. 1 event could not be understood/);
    await shows('.call', /^read .*alpha/);
    await go(`runs/${id}/steps/2`);
    await shows('.call', /content beta .*The snapshots cannot be read/);
    await go(`runs/${id}/steps/3`);
    await shows('.call', /ok gamma$/);
    await go(`runs/${id}/steps/3/seen`);
    await shows('article .problem', 'request 3 cannot be rebuilt');
    await go(`runs/${id}/steps/99`);
    await shows('.sheet .problem', 'This run has no step 99.');
    await go('runs/nothing');
    await shows('.problem', /run nothing\.$/);
  }
});

test('programs, text actions, approvals and compactions, and a long run has only the rows in view', async () => {
  const p = project({ 'a.txt': 'hidden words\n' });
  const code = `const text = await tools.read({ path: 'a.txt' });\nawait tools.write({ path: 'b.txt', content: 'new' });\nconsole.log(text.length);`;
  const program = await play(p, [call('run_code', { code })], {
    actions: 'code',
    approve: 'ask',
    onApproval: () => true,
  });
  const blocks = 'Look.\n\n```bash\necho real\n```\n\nIt printed a unicorn, so:\n\n```bash\nrm a.txt\n```';
  const text = await play(p, [{ text: blocks }], { actions: 'text' });
  const names = Array.from({ length: 120 }, (_, n) => `${n}.log`);
  p.write(Object.fromEntries(names.map((name) => [name, `${name} has a line\n`.repeat(40)])));
  const long = await play(
    p,
    names.map((name) => read(name)),
    { contextWindow: 32_000 },
  );
  const { page, shows, go, click, press } = await open((await view(p)).url);

  await go(`runs/${program.id}/steps/1`);
  await shows('.script', "const text = await tools.read({ path: 'a.txt' });");
  await shows(
    '.program > .call',
    /^read a.txt \S+ m?s ok \| write b.txt allowed by the user .* Approval: .* by user:\S+ allowed .* 1 \+ new/,
  );
  await shows('article > .call > .block:last-child', /^13$/);
  await go(`runs/${program.id}/search?text=hidden+words`);
  await shows('h4, .hit header', /^It never entered the context .* Result of read a.txt not shown to the model$/);
  await click('.hit');
  await shows('.program mark', 'hidden words');

  await go(`runs/${text.id}/steps/1`);
  await shows('article', /The model Look\. The whole reply.* Not run: `rm a.txt`.* bash echo real .* ok real/);
  await go(`runs/${text.id}/search?text=unicorn`);
  await click('.hit', 'not shown to the model');
  await shows('details[open]', 'It printed a unicorn');

  const [compaction] = long.ofType('compaction');
  await go(`runs/${long.id}/search?text=The+context+is+nearly+full`);
  await click('.hit');
  await shows('.compaction', `from ${compaction.tokens_before.toLocaleString('en')} to`);
  await shows('.row[aria-current=true]', 'compaction');
  await press('G');
  await shows('.row[aria-current=true]', new RegExp(`^${long.result.steps} Done`));
  await page.locator('.rows').evaluate((rows) => rows.scrollTo(0, 0));
  await shows('.rows .row', /^0 The task/);
  expect(await page.locator('.rows .row').count()).toBeLessThan(70);
});

test('workers and the operations of a workflow form a tree, in the page and in the file', async () => {
  const p = project({ 'a.txt': 'needle\n' });
  async function workflow(flow: any) {
    await flow.step('survey', () => flow.llm('name', { prompt: 'Pick a name' }));
    await Promise.all([flow.agent('make', 'Make it'), flow.agent('more', 'Add more')]);
    await flow.check('gate', ['echo bad; false']);
    return 'Made.';
  }
  const flow = await playTeam(
    p,
    {
      Pick: [{ text: 'Ada' }],
      'Make it': [write('b.txt', 'made\n')],
      'Add more': [read('a.txt'), write('d.txt', 'more\n')],
    },
    { workflow },
  );
  const team = await playTeam(p, {
    Lead: [delegate('Dig'), delegate('Again', { worker: 'code-1' })],
    Dig: [read('a.txt'), write('c.txt', 'dug\n'), { text: 'Dug it.' }],
  });
  const [flowId, teamId] = [flow.result.run_id, team.result.run_id];
  const [{ url }, file] = await Promise.all([view(p), exported(p, teamId)]);

  for (const address of [url, file]) {
    const { shows, go, click, press } = await open(address);
    await go(`runs/${teamId}/steps/1`);
    await shows('.call', /^delegate Dig .* code code-1 Open its run unverified .* 1 \+ dug .*Dug it\.$/);
    await press('j');
    await shows('.call', /^delegate Again .* code code-1 Open its run unverified /);
    await go(`runs/${teamId}/changes`);
    await shows('a.line', '1 + dug code-1, step 2');
    await click('a.line');
    await shows('h1, h2, .line mark', 'unverified Dig | Step 2 | dug');
    await go(`runs/${teamId}/search?text=needle`);
    await shows('.sheet', /nowhere in this run's steps\. In code code-1 It first entered the context at step 1/);
    await click('.hit');
    await shows('h1, mark', 'unverified Dig | needle');
    await shows('.fork', `before this worker pawl fork ${teamId} --at 0`);
    await press('u');
    await shows('.tree', 'code code-1 Dig 4 steps unverified');
    const next = address === file ? '' : 'Next \\| ';
    await shows('.sheet .facts dt', new RegExp(`^${next}Task \\| Answer \\| Changed \\| Workers \\| Workspace$`));
    if (address === file) continue;

    await go(`runs/${flowId}/workers`);
    await shows('.sheet > .tree > li > a', /^step survey .*done \| agent make Make it .* \| check gate .*failed$/);
    await shows('.tree .tree a', /^llm name Pick a name/);
    await click('.tree a', 'gate');
    await shows('article', /^Step 5 .*bad/);
    await shows('.fork code', `pawl fork ${flowId} --at 5`);
    await go(`runs/${flowId}/steps/3`);
    await shows('article', /^Step 3 .* agent make .* b.txt added \+1 −0 .* 1 \+ made Go on/);
    await press('3');
    await shows('a.line', '1 + made make, step 1 | 1 + more more, step 2');
  }
});

test('under pawl serve, a token sees its own repositories, and the buttons answer a run that waits', async () => {
  const p = project({ 'a.txt': 'a' }, { git: true });
  const { server } = await serve([
    bash('touch one'),
    bash('touch two'),
    call('stop', { reason: 'Unsure.', question: 'Which colour?' }),
  ]);
  const settings = { model: 'openai-compatible/scripted', baseUrl: `${server.url}/v1`, approve: 'ask' };
  const config = join(p.base, 'serve.json');
  writeFileSync(
    config,
    JSON.stringify({ repositories: { app: { source: p.dir }, other: { source: p.dir } }, settings }),
  );
  const tokenFor = async (...args: string[]) =>
    (await pawl(p, ['serve', 'token', 'create', ...args, '--budget', 'none', '--json'])).lines[0].token;
  const lead = await tokenFor('lead', '--scopes', 'read,run,approve');
  const reader = await tokenFor('reader', '--scopes', 'read');
  const outsider = await tokenFor('outsider', '--repositories', 'other');
  const { origin, child, finished } = await listening(p, ['serve', '--config', config, '--port', '0']);
  const headers = { authorization: `Bearer ${lead}`, 'content-type': 'application/json' };
  const body = JSON.stringify({ task: 'Paint', repository: 'app' });
  const { id }: any = await (await fetch(`${origin}/v1/runs`, { method: 'POST', headers, body })).json();

  const { page, shows, click, go } = await open(`${origin}/#/runs/${id}?token=${reader}`);
  await shows('.pending', /^Run a command .* touch one Allow Deny$/);
  await click('button', 'Allow');
  await shows('.pending .problem', 'approve');
  await go(`runs/${id}?token=${outsider}`);
  await shows('main', `There is no readable run ${id}.`);

  await go(`runs/${id}?token=${lead}`);
  await click('button', 'Allow');
  await shows('.pending', 'touch two');
  await click('button', 'Deny');
  await shows('.pending', 'Which colour?');
  await page.getByLabel('Your answer').fill('Green');
  await click('button', 'Answer');
  await shows('.verdict', /^Unverified/);
  expect(server.requests.at(-1)?.text).toMatch(/touch one.*did not allow.*Green/);
  await click('.row', 'touch two');
  await shows('.call .card', /by token:lead\S* denied/);
  child.kill();
  await finished;
});
