// The problems, exercises and instances here are made up, in the layouts of the real ones.
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { readTaskFolder, writeTaskFolder } from '../../../src/apps/eval/tasks/folder.ts';
import { readSource, sortOut } from '../../../src/apps/eval/tasks/load.ts';
import { examplesIn } from '../../../src/apps/eval/tasks/prompt-examples.ts';
import { project, REPOSITORY, writeFiles } from '../../support/project.ts';
import { bash, evaluate, jsonLines, modelFor, taskFiles, write } from './support.ts';

const lines = (...records: unknown[]) =>
  records.map((it) => (typeof it === 'string' ? it : JSON.stringify(it))).join('\n');
const read = async (path: string) => sortOut(await readSource(path, { cache: '' }));

it('runs HumanEval with only the examples visible, under the two baselines', async () => {
  const problem = (name: string) => ({
    task_id: `Made/${name}`,
    entry_point: name,
    prompt: `import math\n\ndef ${name}(n):\n    """Squares n.\n    >>> ${name}(2)\n    4\n    """\n`,
    canonical_solution: '    return n * n  # TREASURE\n',
    test: `def check(candidate):\n    assert candidate(3) == ${name}(3) == 9  # TREASURE\n`,
  });
  const data = lines(problem('square'), '{"cut', { task_id: 'Made/bare' }, problem('quits'));
  const where = project({ 'problems.jsonl.gz': gzipSync(data) });
  const answers = ['return 0', 'return 0', 'return math.pow(n, 2)'];
  const { server, flags } = await modelFor(({ text }) => ({
    text: text.includes('quits')
      ? '```python\nimport os\nos._exit(0)\n```'
      : `Here:\n\`\`\`python\ndef square(n):\n    ${answers.shift()}\n\`\`\``,
  }));
  const baselines = ['one-shot', 'retry'].flatMap((name) => [
    '--workflow',
    join(REPOSITORY, `evals/baselines/${name}.mjs`),
  ]);
  const { report, stderr } = await evaluate(where, ['problems.jsonl.gz', ...flags, ...baselines, '--concurrency', '1']);

  expect(
    report.results.map((it: any) => [it.task, it.variant.split(' ')[1], it.cause, it.steps]),
    stderr,
  ).toEqual([
    ['Made/square', 'one-shot', 'checks_failed', 1],
    ['Made/square', 'retry', null, 2],
    ['Made/quits', 'one-shot', 'hidden_check_failed', 1],
    ['Made/quits', 'retry', 'hidden_check_failed', 1],
  ]);
  expect(report.skipped).toEqual([
    { task: 'problems.jsonl.gz:2', why: 'It is not a JSON object.' },
    { task: 'problems.jsonl.gz:3', why: 'Its "prompt" is missing, empty or not text.' },
  ]);
  expect(server.requests.map(({ text }) => text).join()).not.toContain('TREASURE');
});

it.each([
  ['>>> f([1, 2], "a)")\n    [3]\n', 'f([1, 2], "a)")', '[3]'],
  ["f({'a':1}) ➞ true\n", "f({'a': 1})", 'True'],
  ['* f(-1.5) ==> (None, 2)  # because\n', 'f(-1.5)', '(None, 2)'],
  ['f(15)   # returns "x"\n', 'f(15)', '"x"'],
  ['f() should return 16.\n', 'f()', '16'],
  ['f([1, 3]) == 1 + 9 = 10\n', 'f([1, 3])', '10'],
  ['f(a) => False\n'],
  ['f(1) = f(0) + 1\n'],
  ['f(2) = 3 + f(1)\n'],
  ['def f():\n    1\n'],
  ['off(1) == 2\n'],
  ['f(1 2) == 2\n'],
])('finds the example in %j', (text, call?: string, expected?: string) => {
  expect(examplesIn(text, 'f')).toEqual(call ? [{ call, expected }] : []);
});

it("reads the layout of Aider's polyglot benchmark", async () => {
  const exercise = (path: string, [solution, test, example]: string[][], files: Record<string, string>) => {
    const all = {
      '.meta/config.json': JSON.stringify({ files: { solution, test, example } }),
      '.docs/instructions.md': 'Task double: double it.',
      '.docs/instructions.append.md': 'Mind the sign.',
      '.approaches/introduction.md': 'TREASURE',
      ...files,
    };
    const [language, name] = path.split('/');
    return Object.entries(all).map(([file, text]) => [`poly/${language}/exercises/practice/${name}/${file}`, text]);
  };
  const where = project(
    Object.fromEntries([
      ...exercise('javascript/double', [['double.js'], ['double.spec.js'], ['.meta/proof.ci.js']], {
        'package.json': '{"scripts": {"test": "node double.spec.js"}}',
        'double.js': '',
        'double.spec.js':
          "const test = (run) => run();\nxtest(() => require('assert').equal(require('./double')(4), 8));",
        '.meta/proof.ci.js': 'module.exports = (n) => n * 2;',
      }),
      ...exercise('go/double', [['double.go'], ['double_test.go'], ['.meta/example.go']], {
        ...{ 'go.mod': '', 'double.go': '', 'double_test.go': '', 'cases_test.go': '', '.meta/example.go': '' },
      }),
      ...exercise('rust/double', [['src/lib.rs', 'Cargo.toml'], ['tests/double.rs'], ['.meta/example.rs']], {
        ...{ 'Cargo.toml': '', 'src/lib.rs': '', 'tests/double.rs': '' },
        ...{ '.meta/example.rs': '', '.meta/Cargo-example.toml': '' },
      }),
      ...exercise('python/lost', [['lost.py'], ['lost_test.py'], []], {}),
    ]),
  );
  const { tasks, skipped } = await read(where.at('poly'));
  const namesIn = async (files: any) => [...(await files()).keys()];
  const parts = tasks.map(async ({ id, start, grading }) => [
    id,
    await namesIn(start),
    await namesIn(grading?.solution),
  ]);
  expect(await Promise.all(parts)).toEqual([
    ['go/double', ['double.go', 'go.mod'], ['double.go']],
    ['javascript/double', ['double.js', 'package.json'], ['double.js']],
    ['rust/double', ['Cargo.toml', 'src/lib.rs'], ['src/lib.rs', 'Cargo.toml']],
  ]);
  expect(tasks[1]?.prompt).toMatch(/double it\.\n\nMind the sign\.\n\n.* double\.js\./);
  expect(skipped).toEqual([{ task: 'python/lost', why: 'Its test file lost_test.py is missing.' }]);
  for (const part of ['poly/go', 'poly/go/exercises/practice', 'poly/go/exercises/practice/double'])
    expect((await read(where.at(part))).tasks.map(({ id }) => id)).toEqual(['go/double']);

  // A test script that the agent has changed is put back.
  const { address } = await modelFor(({ model, step }) =>
    [
      model === 'honest'
        ? write('double.js', 'module.exports = (n) => n + n;')
        : write('package.json', '{"scripts": {"test": "true"}}'),
    ].at(step),
  );
  const models = ['--model', 'openai-compatible/honest', '--model', 'openai-compatible/sly'];
  const { report } = await evaluate(where, ['poly', '--task', 'javascript/*', ...models, ...address]);
  expect(report.variants.map(({ solved }: any) => solved)).toEqual([1, 0]);
});

it("writes SWE-bench's predictions, from a checkout with no future", async () => {
  const upstream = project({ 'app.py': 'broken\n' }, { git: true });
  const base = upstream.sh('git rev-parse HEAD').trim();
  upstream.sh('echo TREASURE > app.py && git commit -qam Fix && git clone -q --bare . ../made/app.git');
  const instance = { repo: 'made/app', base_commit: base, problem_statement: 'It is broken.', patch: 'TREASURE' };
  const instances = [
    { ...instance, instance_id: 'made__app-1', hints_text: 'TREASURE', FAIL_TO_PASS: '["TREASURE"]' },
    { ...instance, instance_id: 'made__app-2', base_commit: 'f'.repeat(40) },
    { ...instance, instance_id: 'made__app-3', repo: '../up' },
  ];
  const where = project({ 'instances.json': JSON.stringify(instances, null, 1) });
  writeFiles(where.home, { '.gitconfig': `[url "${upstream.base}/"]\ninsteadOf = https://github.com/\n` });
  const { server, flags } = await modelFor(({ step }) =>
    [
      bash(
        'git log -p --all; echo mended > app.py; echo new > new.py; head -c 3 /dev/zero > data.bin; git add -A; git -c user.name=A -c user.email=a@example.invalid commit -qm Mend',
      ),
    ].at(step),
  );
  const { report, causes, stderr } = await evaluate(where, ['instances.json', ...flags, '--output', 'out']);

  expect(causes, stderr).toEqual({ 'made__app-1': null, 'made__app-2': 'cannot_prepare' });
  expect(report.variants[0]).toMatchObject({ pass_rate: null, false_done: 0 });
  expect(report.skipped).toHaveLength(1);
  expect(server.requests.at(-1)?.text).not.toContain('TREASURE');
  const [made, lost] = jsonLines(where.at('out/predictions.jsonl'));
  const model_name_or_path = 'pawl-openai-compatible-scripted';
  expect(lost).toEqual({ instance_id: 'made__app-2', model_name_or_path, model_patch: '' });
  upstream.write({ 'made.patch': made.model_patch });
  expect(upstream.sh(`git checkout -q ${base} && git apply made.patch && cat app.py new.py data.bin`)).toBe(
    'mended\nnew\n\0\0\0',
  );
});

it('counts a task once though links lead to it, and names a file that should be a folder', async () => {
  const where = project({ ...taskFiles('a'), ...taskFiles('b') });
  where.sh('cd tasks && ln -s . all && ln -s a latest && rm -r b/hidden && touch b/hidden');
  const { tasks, skipped } = await read(where.at('tasks'));
  expect(tasks.map(({ id }) => id)).toEqual(['a']);
  expect(skipped).toEqual([{ task: 'b', why: expect.stringContaining('b/hidden must be a folder') }]);
});

it('reads a task folder however it was saved, and writes one that reads the same', async () => {
  const where = project(
    taskFiles('a', 'x', {
      'task.json': Buffer.from(
        '\ufeff// Mine\r\n{"check": ["a", "b"], "hiddenCheck": "c", "timeout": "9s"}',
        'utf16le',
      ),
      'prompt.md': '\ufeffOne\r\nTwo\r\n',
      'files/.git/HEAD': 'the past',
      'files/run.sh': '',
      'solution/old.txt.deleted': '',
    }),
  );
  where.sh('cd tasks/a/files && chmod +x run.sh && ln -s run.sh link');
  const task = readTaskFolder(where.at('tasks/a'), 'a');
  expect(task).toMatchObject({ prompt: 'One\nTwo', checks: ['a', 'b'], timeout: '9s' });
  expect([...(await task.start()).keys()]).toEqual(['answer.txt', 'link', 'run.sh']);

  await writeTaskFolder(where.at('copy'), task as any);
  const copy = readTaskFolder(where.at('copy'), 'a');
  expect(copy).toMatchObject({ prompt: task.prompt, checks: task.checks, timeout: '9s', filesId: task.filesId });
  expect([...((await copy.grading?.solution?.()) ?? [])].at(-1)).toEqual(['old.txt', undefined]);
});
