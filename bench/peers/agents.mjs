// How each agent is started without a terminal or questions, and what it calls its tools.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { call } from '../common/place.mjs';
import { DUMMY_KEY, LARGE_WINDOW, pawl, TASK } from '../common/timed-run.mjs';

/** As install.sh lays it out. npm starts scripts in the package's folder, and says where the user was. */
export const PEERS_DIR = resolve(
  process.env.INIT_CWD ?? '.',
  process.env.PEERS_DIR || join(homedir(), '.cache/pawl-bench-peers'),
);

function peer(id, packageName, argsFor) {
  const folder = join(PEERS_DIR, id);
  const program = join(folder, 'node_modules/.bin', id);
  const manifest = join(folder, 'node_modules', packageName, 'package.json');
  return {
    id,
    folder,
    program,
    manifest,
    nodeFolder: join(PEERS_DIR, 'node/bin'),
    command: () => [program, ...argsFor],
  };
}

const { shell, read } = pawl();

const pi = {
  name: 'pi',
  ...peer('pi', '@earendil-works/pi-coding-agent', ['--model', 'bench/scripted', '--mode', 'json', '-p', TASK]),
  env: () => ({ PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' }),
  files(url) {
    const models = [{ id: 'scripted', contextWindow: LARGE_WINDOW }];
    const bench = { baseUrl: `${url}/v1`, api: 'openai-completions', apiKey: DUMMY_KEY, models };
    return { '.pi/agent/models.json': JSON.stringify({ providers: { bench } }) };
  },
  shell,
  read,
};

const claude = {
  name: 'Claude Code',
  ...peer('claude', '@anthropic-ai/claude-code', [
    ...['-p', TASK, '--output-format', 'stream-json', '--verbose'],
    // It refuses root the flag that skips all questions.
    ...['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash,Read,Edit,Write'],
  ]),
  env: (url) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_ERROR_REPORTING: '1',
    DISABLE_TELEMETRY: '1',
  }),
  shell: (command) => call('Bash', { command }),
  read: (path) => call('Read', { file_path: path }),
};

export const PEERS = [pi, claude];

export const BARE_LOOP = {
  name: 'Bare Node loop',
  command: (url) => [process.execPath, join(import.meta.dirname, 'bare-loop.mjs'), `${url}/v1/chat/completions`, TASK],
  shell,
  read,
};
