import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { COMMANDS } from '../../src/apps/cli/commands.ts';
import { complete } from '../../src/apps/cli/completion/complete.ts';
import { parseFlags } from '../../src/apps/cli/flags.ts';
import { HELP } from '../../src/apps/cli/help.ts';
import { PAWL, pawl, start } from '../support/command.ts';
import { play } from '../support/play.ts';
import { type Project, project, writeFiles } from '../support/project.ts';

vi.mock('../../src/apps/cli/flags.ts', { spy: true });

async function words(line: string): Promise<any> {
  const offer = await complete(line);
  return typeof offer === 'string' ? offer : offer.map(({ word }) => word);
}

test.each(Object.keys(COMMANDS))('the flags offered for pawl %s are those that it parses', async (name) => {
  await expect((await COMMANDS[name]()).command(['--no-such-flag'])).rejects.toThrow('Unknown flag');
  const parsed = Object.keys(vi.mocked(parseFlags).mock.lastCall?.[2] ?? {}).map((flag) => `--${flag}`);
  expect((await words(`pawl ${name} -`)).sort()).toEqual([...parsed, '-C', '--json', '--help'].sort());
  expect(await words('pawl ')).toContain(name);
  expect(HELP.pawl).toContain(`  pawl ${name} `);
  const help = HELP[name] + (HELP[name].includes('[flags of pawl run]') ? HELP.run : '');
  for (const flag of parsed) expect(help).toContain(flag);
});

test.each([
  ['pawl re', ['resume', 'replay']],
  ['pawl -C x --json ru', ['run', 'runs']],
  ['PAWL_HOME=x pawl help do', ['doctor']],
  ['pawl --pl', ['--plan', '--planner-model']],
  ['pawl run "a --b" --approve ', ['ask', 'risky', 'auto']],
  ['pawl --sandbox=r', ['--sandbox=read-only']],
  ['pawl run --fallback-model open', ['openai/', 'openrouter/', 'openai-compatible/']],
  ['pawl doctor --model local/', ['local/default']],
  ['pawl run --tools search,s', ['search,stop', 'search,skill']],
  ['pawl completion ', ['bash', 'zsh', 'fish']],
  ['pawl permissions f', ['forget']],
  ['pawl mcp log', ['login', 'logout']],
  ['pawl fork --into ', 'folders'],
  ['pawl run --workflow ', 'files'],
  ['pawl --strategy r', ['react', 'reflexion', 'ralph']],
  ['pawl run --max-steps ', []],
  ['pawl run -- --', []],
  ['pawl "fix it" ', []],
  ['pawl run "an open quote --mo', []],
])('%s', async (line, expected) => {
  const found = await words(line);
  expect(typeof found === 'string' ? found : found.sort()).toEqual(
    typeof expected === 'string' ? expected : expected.sort(),
  );
});

test('no line makes it fail', () => {
  const parts = [
    'pawl',
    'run',
    'show',
    'help',
    '-C',
    '--',
    '--model',
    '--constructor',
    '=',
    ' ',
    '"',
    "'",
    '\\',
    '\n',
    '(',
  ];
  const lines = fc.array(fc.constantFrom(...parts)).map((chosen) => chosen.join(''));
  const isOffer = async (line: string) => {
    const offer = await words(line);
    return typeof offer === 'string' || offer.every((word: string) => /^\S+$/.test(word));
  };
  return fc.assert(fc.asyncProperty(lines, isOffer), { seed: 5, numRuns: 500 });
});

test.each([[[]], [['ksh']], [['bash', 'zsh']]])('pawl completion %j names the shells', async (args) => {
  const { code, stdout, stderr } = await pawl(project(), ['completion', ...args]);
  expect([code, stdout]).toEqual([2, '']);
  expect(stderr).toContain('bash, zsh, fish');
});

// Each types the lines, with a Tab after each, and gives what they became.
const SHELLS: Record<string, (where: Project, lines: string[]) => Promise<string[]>> = {
  async bash(where, lines) {
    const input = ['eval "$(pawl completion bash)"', ...lines.map((line) => `${line}\tX\x01echo `), ''].join('\n');
    const { stdout } = await start(where, ['bash', '--norc', '-i'], { input, detached: true }).finished;
    return stdout.trimEnd().split('\n');
  },
  async zsh(where, lines) {
    const driver = `
      zmodload zsh/zpty; zpty shell zsh -f
      zpty -w shell 'bindkey -e; autoload -U compinit; compinit -u -D; eval "$(pawl completion zsh)"'
      zpty -w shell 'keep() { print -r -- "$*" >> ~/lines; }; PS1=RE""ADY'
      for line; do zpty -r shell seen '*READY*'; zpty -w shell "$line"$'\\tX\\C-akeep '; done
      zpty -r shell seen '*READY*'; zpty -w shell exit; zpty -r shell >/dev/null`;
    await start(where, ['zsh', '-fc', driver, 'zsh', ...lines], { env: { TERM: 'vt100' } }).finished;
    return readFileSync(join(where.home, 'lines'), 'utf8').trimEnd().split('\n');
  },
  async fish(where, lines) {
    const driver = 'pawl completion fish | source; for line in $argv; echo (complete -C $line | cut -f1); end';
    const { stdout } = await start(where, ['fish', '--no-config', '-c', driver, ...lines]).finished;
    const found = stdout.trimEnd().split('\n');
    return lines.map((line, i) => `${line.replace(/\S*$/, found[i])}${found[i].endsWith('/') ? '' : ' '}X`);
  },
};

describe('in a real shell', () => {
  const where = project({ 'sources/a.js': '', 'some-file': '' });
  const other = join(where.base, 'other one');
  const ids: string[] = [];

  beforeAll(async () => {
    writeFiles(other, { 'b.js': '' });
    ids.push((await play(where, [], { task: 'Say: $(touch ran) \x1b[2J\nagain' })).id);
    ids.push((await play(where, [], { cwd: other })).id);
    mkdirSync(join(where.base, 'bin'));
    symlinkSync(PAWL, join(where.base, 'bin', 'pawl'));
    where.env.PATH = `${join(where.base, 'bin')}:${where.env.PATH}`;
  });

  for (const [shell, type] of Object.entries(SHELLS)) {
    const isAbsent = spawnSync(shell, ['--version']).status !== 0;
    test.skipIf(isAbsent && !process.env.PAWL_TEST_REQUIRE_SHELLS)(shell, async () => {
      const expected = {
        'pawl perm': 'pawl permissions X',
        'pawl run --workflow some': 'pawl run --workflow some-file X',
        'pawl undo --dr': 'pawl undo --dry-run X',
        'pawl run --approve=ri': 'pawl run --approve=risky X',
        'pawl --model anth': 'pawl --model anthropic/X',
        'pawl run -C so': 'pawl run -C sources/X',
        'pawl show ': `pawl show ${ids[0]} X`,
        "pawl -C '../other one' --resume 2": `pawl -C ../other one --resume ${ids[1]} X`,
      };
      const lines = await type(where, Object.keys(expected));
      expect(lines.map((line) => line.replaceAll("'", ''))).toEqual(Object.values(expected));
      expect(where.text('ran')).toBeUndefined();
    });
  }

  test('a run is described by its task, on one harmless line', async () => {
    const { stdout } = await pawl(where, ['completion', '--line=pawl diff ']);
    expect(stdout).toBe(`words\n${ids[0]}\tSay: $(touch ran) \\u001b[2J again\n`);
  });
});
