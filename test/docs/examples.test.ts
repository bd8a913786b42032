// Every fenced block of the manual goes through what would read it. test/full/docs.test.ts runs the shell blocks.
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';
import { flagsByCommand } from '../../scripts/api/surface.ts';
import { readPolicies } from '../../src/agent/settings/policy.ts';
import { usableModels } from '../../src/agent/settings/remembered-model.ts';
import { typedKeys } from '../../src/agent/settings/typed-keys.ts';
import { setUp } from '../../src/agent/setup.ts';
import { parseFlags, splitCommand } from '../../src/apps/cli/flags.ts';
import { HELP } from '../../src/apps/cli/help.ts';
import { readTaskFolder } from '../../src/apps/eval/tasks/folder.ts';
import { readServiceConfig } from '../../src/apps/server/config.ts';
import { report } from '../../src/apps/server/http/schemas.ts';
import { loadKeymap } from '../../src/apps/tui/input/keybindings.ts';
import { readHooks } from '../../src/extensions/hooks/definitions.ts';
import { readDefinition } from '../../src/extensions/mcp/definition.ts';
import { readEpisodes } from '../../src/extensions/memory/episodes.ts';
import { parseNotes } from '../../src/extensions/memory/note-format.ts';
import { commandFinder } from '../../src/extensions/user-commands.ts';
import { findRoles } from '../../src/extensions/worker-roles.ts';
import { readCommand } from '../../src/syntax/shell/read-command.ts';
import { fromText } from '../../src/workflows/strategies/plan-format.ts';
import { taskFiles } from '../apps/eval/support.ts';
import { openReceiver } from '../apps/service/support.ts';
import { serve, start } from '../support/command.ts';
import { call, play } from '../support/play.ts';
import { type Files, type Project, project, REPOSITORY, writeFiles } from '../support/project.ts';
import { HAS_SANDBOX } from '../support/walls.ts';
import { BLOCKS, type Block, linesOf } from './pages.ts';

/** By language, or by page and language. */
const NOT_READ_HERE: Record<string, string> = {
  text: 'It is a picture, what Pawl prints, or a file of another program.',
  help: 'reference.test.ts compares it with --help, and its examples are parsed below.',
  'docs/editors.md lua': 'Only Neovim reads it.',
  'docs/workflows.md mermaid': 'test/workflows/examples.test.ts compares it with what the graph prints.',
};

/** A folder that has these files, as Pawl's own and as a project. */
function holding(files: Files) {
  const where = project(files);
  return { ...where, env: { ...where.env, PAWL_HOME: where.dir } };
}
const placesOf = ({ dir, home }: Project) => ({ workspace: dir, home, config: home });

function readSettings(text: string) {
  const { dir, env } = holding({ 'config.json': text });
  expect(setUp({ cwd: dir, env }).warnings).toEqual([]);
  const { hooks = {}, mcpServers = {} } = JSON.parse(text.replace(/^\s*\/\/.*/gm, ''));
  expect(readHooks(hooks)).toMatchObject({ problems: [], unsupported: [] });
  for (const server of Object.values(mcpServers)) readDefinition(server, undefined);
}

const FLAGS = flagsByCommand();

function parseCommand(argv: string[]) {
  const { name = '', args } = splitCommand(argv, Object.keys(FLAGS), FLAGS.pawl);
  return FLAGS[name] ? parseFlags(name, args, FLAGS[name]) : parseFlags('', argv, FLAGS.pawl);
}

/** Gives how many commands of Pawl's it has. */
function parseShell(text: string): number {
  const nowhere = { folder: '/', home: '/', isFolder: () => true, gitAlias: () => undefined };
  const commands = readCommand(text, nowhere).parts.map(({ words }) => words);
  const scripts = JSON.parse(readFileSync(join(REPOSITORY, 'package.json'), 'utf8')).scripts;
  for (const [program, first, second] of commands) {
    if (program === 'npm' && first === 'run') expect(scripts).toHaveProperty([second]);
    if (program === 'node' && /^(scripts|bench|evals|examples)\//.test(first)) readFileSync(join(REPOSITORY, first));
  }
  const own = commands.filter((words) => words.includes('pawl') && ['pawl', 'docker'].includes(words[0]));
  for (const words of own) parseCommand(words.slice(words.indexOf('pawl') + 1));
  return own.length;
}

type Reader = (text: string) => unknown;

/** By language, or by page and language. */
const READERS: Record<string, Reader> = {
  sh: (text) =>
    expect(parseShell(text)).toBeGreaterThanOrEqual(linesOf(text).filter((line) => /^pawl\b/.test(line)).length),
  json: readSettings,
  'docs/editors.md json': (text) =>
    expect(parseCommand(JSON.parse(text).agent_servers.Pawl.args).positionals).toEqual([]),
  'docs/eval.md json': (text) => readTaskFolder(project(taskFiles('a', 'a', { 'task.json': text })).at('tasks/a'), 'a'),
  'docs/memory.md json'(text) {
    const { dir } = project({ 'episodes.jsonl': text });
    expect(readEpisodes({ project: dir, user: dir })).toHaveLength(1);
  },
  'docs/models.md json': (text) =>
    expect(usableModels(project({ 'state.json': text }).dir, {})[0]).toBe(JSON.parse(text).model),
  'docs/permissions.md json'(text) {
    if (!text.includes('"maxCost"')) return readSettings(text);
    expect(readPolicies({ PAWL_POLICY: project({ policy: text }).at('policy') }).at(-1)).toMatchObject({ maxCost: 5 });
  },
  'docs/secrets.md json': (text) => expect(typedKeys(project({ 'credentials/keys.json': text }).dir)).toHaveLength(1),
  'docs/service.md json'(text) {
    if (text.includes('"timestamp"')) return report.parse(JSON.parse(text));
    const { dir } = project({}, { git: true });
    return readServiceConfig(project({ 'serve.json': text.replace('/srv/app', dir) }).at('serve.json'));
  },
  'docs/terminal.md json': (text) =>
    expect(loadKeymap(project({ 'keybindings.json': text }).dir).problem).toBeUndefined(),
  'docs/strategies.md yaml': (text) =>
    expect(fromText(text, ['read', 'edit', 'bash'])).toMatchObject([{ id: 'lexer' }, { after: ['lexer'] }]),
  'docs/memory.md markdown': (text) =>
    expect(parseNotes(text, 'project')).toMatchObject([{ date: '2026-12-25' }, { date: undefined }]),
  'docs/commands.md markdown'(text) {
    const found = commandFinder()(placesOf(project({ '.pawl/commands/fix.md': text })));
    expect(found).toMatchObject([{ name: 'fix', description: 'Fix an issue, test first' }]);
  },
  'docs/workers.md markdown'(text) {
    const { roles, problems } = findRoles(placesOf(project({ '.pawl/agents/a.md': text })));
    expect([problems, roles.map(({ name }) => name)]).toEqual([[], expect.arrayContaining(['sql'])]);
  },
  async 'docs/skills.md markdown'(text) {
    const { outputs } = await play(project({ '.agents/skills/release/SKILL.md': text }), [
      call('skill', { name: 'release' }),
    ]);
    expect(outputs[0]).toContain('Run scripts/bump.sh');
  },
  async 'docs/text-actions.md '(text) {
    const where = project({ 'add.js': 'const add = (a, b) => a - b;\n' });
    const replies = [{ text: '```read\nadd.js\n```' }, { text }];
    expect((await play(where, replies, { actions: 'text' })).statuses).toEqual(['ok', 'ok']);
  },
  async 'docs/code-actions.md js'(code) {
    const where = project({ 'package.json': '{"scripts":{"test":"true"}}', 'a.js': 'getUser(getUsers);\n' });
    const { outputs } = await play(where, [call('run_code', { code })], { actions: 'code', checks: [] });
    expect([outputs.at(-1), where.text('a.js')]).toEqual([expect.stringContaining('1 pass'), 'findUser(getUsers);\n']);
  },
  async 'docs/hooks.md js'(text) {
    const tracker = await openReceiver(() => 200);
    const where = project({ 'tools.mjs': text.replace('http://localhost:8080', tracker.url) });
    const { statuses } = await play(where, [call('ticket', { id: 42 })], { toolModules: ['tools.mjs'] });
    expect([statuses, tracker.calls.length]).toEqual([['ok'], 1]);
  },
  async 'docs/workflows.md js'(text) {
    const where = project({ 'careful.mjs': text });
    const { result } = await play(where, [{ text: '{"risky": false}' }, { text: 'Made.' }], {
      workflow: 'careful.mjs',
      checks: ['true'],
    });
    expect(result).toMatchObject({ outcome: 'verified', answer: 'Made.' });
  },
  js: (text) => runProgram(text),
  ts: (text) => runProgram(text),
};

/** A project with the built package installed. Amazon's provider is not among our packages, so another stands in for it. */
function withPackages(files: Files) {
  const bedrock = "export { anthropic as bedrock } from '@ai-sdk/anthropic';";
  const where = project({
    'package.json': '{"type":"module","scripts":{"test":"true"}}',
    'my-project/package.json': '{"scripts":{"test":"true"}}',
    ...{
      'node_modules/@ai-sdk/amazon-bedrock/index.js': bedrock,
      'node_modules/@ai-sdk/amazon-bedrock/index.d.ts': bedrock,
    },
    'node_modules/@ai-sdk/amazon-bedrock/package.json': '{"type":"module","exports":"./index.js"}',
    ...files,
  });
  symlinkSync(REPOSITORY, where.at('node_modules/pawl'));
  for (const name of ['zod', '@types', '@ai-sdk/anthropic'])
    symlinkSync(join(REPOSITORY, 'node_modules', name), where.at(`node_modules/${name}`));
  return where;
}

async function runProgram(text: string) {
  const { server } = await serve([]);
  const where = withPackages({ 'program.js': transformSync(text, { loader: 'ts' }).code });
  const model = { model: 'openai-compatible/scripted', baseUrl: `${server.url}/v1` };
  writeFiles(where.pawlHome, {
    'config.json': JSON.stringify({ ...model, ...(HAS_SANDBOX ? {} : { sandbox: 'off', approve: 'auto' }) }),
  });
  const ended = await start(where, [process.execPath, 'program.js'], { env: { OLLAMA_HOST: server.url } }).finished;
  expect(ended).toMatchObject({ code: 0, stderr: '' });
  if (text.includes('.run(')) expect(ended.stdout).toMatch(/\bverified\b/);
}

const keyOf = ({ page, lang }: Block, known: object) =>
  [`${page} ${lang.replace('jsonc', 'json')}`, lang.replace('jsonc', 'json')].find((key) => key in known);
const READ = BLOCKS.filter((block) => !keyOf(block, NOT_READ_HERE));

test.each(READ.map((block) => [block.page, block.text.split('\n')[0], block] as const))(
  '%s: %s',
  async (_, __, block) => {
    const key = keyOf(block, READERS);
    if (!key)
      throw new Error('Nothing reads this kind of block. Add it to READERS, or with a reason to NOT_READ_HERE.');
    await READERS[key](block.text);
  },
);

test('each reader and each exception is for a block that is there', () => {
  for (const known of [READERS, NOT_READ_HERE]) {
    const used = BLOCKS.map((block) => keyOf(block, known));
    expect(Object.keys(known).filter((key) => key.includes(' ') && !used.includes(key))).toEqual([]);
  }
});

test("the programs fit the built package's types", async () => {
  const programs = BLOCKS.filter(({ lang, text }) => lang === 'ts' || (lang === 'js' && /from 'pawl/.test(text)));
  const files = programs.map(({ page, text }, at) => [`${page.replace(/\W/g, '-')}-${at}.ts`, text]);
  const compilerOptions = { strict: true, module: 'nodenext', types: ['node'], noEmit: true, skipLibCheck: true };
  const where = withPackages({ ...Object.fromEntries(files), 'tsconfig.json': JSON.stringify({ compilerOptions }) });
  const tsc = join(REPOSITORY, 'node_modules/typescript/bin/tsc');
  expect(await start(where, [process.execPath, tsc]).finished).toMatchObject({ stdout: '', code: 0 });
});

test('the examples in --help are parsed, and a flag that does not exist is not', () => {
  const examples = Object.values(HELP).flatMap((help) => help.split(/^Examples?:\n/m).slice(1));
  expect(parseShell(examples.join('\n'))).toBeGreaterThan(30);
  expect(() => parseShell('ID=$(pawl show --lats | head)')).toThrow('Unknown flag --lats');
});
