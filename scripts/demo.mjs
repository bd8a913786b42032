// Installs, builds, and has Pawl fix a failing test in a copy of examples/dates.
// Arguments go to `pawl run`, as in `npm run demo -- --model ollama/qwen3`. `--scripted` skips the real model.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { isatty } from 'node:tty';

const root = resolve(import.meta.dirname, '..');
const pawl = join(root, 'dist', 'pawl.js');
const TASK = 'make the date tests pass';
const [BAD_USAGE, ERROR, CANCELLED] = [2, 6, 130];

const call = (name, args, text) => ({ text, calls: [{ name, arguments: args }] });
const SCRIPTED_REPLIES = [
  call('bash', { command: 'npm test' }, 'I will run the tests to see what fails.'),
  call('read', { path: 'src/dates.js' }, '1900 is taken for a leap year. I will read the source.'),
  call(
    'edit',
    {
      path: 'src/dates.js',
      old_text: 'return year % 4 === 0;',
      new_text: 'return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);',
    },
    'The rule for centuries is missing, so I will add it.',
  ),
  { text: 'isLeapYear now counts a century as a leap year only if 400 divides it.' },
];

const say = (text) => console.error(`\n== ${text}\n`);

async function run(program, args, options) {
  const [code] = await once(spawn(program, args, { stdio: 'inherit', ...options }), 'exit');
  return code ?? CANCELLED;
}

function query(...args) {
  const { stdout } = spawnSync(process.execPath, [pawl, ...args, '--json'], { encoding: 'utf8' });
  return stdout.split('\n').filter(Boolean).map(JSON.parse);
}

async function installAndBuild() {
  const isInstalled = existsSync(join(root, 'node_modules', 'esbuild'));
  say(isInstalled ? 'Building Pawl' : 'Installing and building Pawl');
  const steps = [
    ...(isInstalled ? [] : [['ci', '--include=dev', '--ignore-scripts', '--loglevel=error']]),
    ['run', '--silent', 'build'],
  ];
  for (const args of steps) {
    if ((await run('npm', args, { cwd: root })) === 0) continue;
    say(`"npm ${args.join(' ')}" failed; its reason is above.`);
    process.exit(ERROR);
  }
}

const runPawl = (copy, flags, options) =>
  run(process.execPath, [pawl, 'run', TASK, '-C', copy, '--check', 'npm test', ...flags], options);

/** Undefined where no model could be had. */
async function withRealModel(copy, given) {
  const flags = ['--max-steps', '25', '--max-cost', '1'];
  if (!isatty(0) || !isatty(2)) {
    say('There is no terminal to ask in, so downloads and sandboxed commands go ahead without approval.');
    const model = query('doctor', '-C', copy).find(({ name }) => name === 'model');
    flags.push('--approve', 'auto', ...(model?.detail.startsWith('None is set') ? ['--model', 'local/default'] : []));
  }
  const exitCode = await runPawl(copy, [...flags, ...given]);
  const neverAnswered = [BAD_USAGE, ERROR].includes(exitCode) && !query('runs', '-C', copy)[0]?.steps;
  return neverAnswered ? undefined : exitCode;
}

async function withScriptedReplies(copy) {
  say('SCRIPTED: no model is thinking here. The replies are fixed; the tools, the files and the check are real.');
  const { startScriptedServer } = await import('../dist/lib/testing/index.js');
  const server = await startScriptedServer(SCRIPTED_REPLIES);
  const flags = ['--model', 'openai-compatible/scripted', '--base-url', `${server.url}/v1`, '--approve', 'auto'];
  // These replies are known to be harmless.
  if (query('doctor', '-C', copy).find(({ name }) => name === 'sandbox')?.status !== 'ok')
    flags.push('--sandbox', 'off');
  try {
    return await runPawl(copy, flags, { env: { ...process.env, no_proxy: '*', NO_PROXY: '*' } });
  } finally {
    await server.close();
    say('That run was scripted. For a real one, set a key or pass a model: npm run demo -- --model PROVIDER/NAME');
  }
}

// Ctrl+C reaches Pawl too, which ends its run in good order.
process.on('SIGINT', () => {});
await installAndBuild();

const copy = mkdtempSync(join(tmpdir(), 'pawl-demo-'));
cpSync(join(root, 'examples', 'dates'), copy, { recursive: true });
say(`One test fails in ${copy}, a copy of examples/dates. The task: "${TASK}"`);

const given = process.argv.slice(2);
let exitCode;
if (!given.includes('--scripted')) {
  exitCode = await withRealModel(copy, given);
  if (exitCode === undefined) say('No model could be had, for the reason above.');
}
process.exitCode = exitCode ?? (await withScriptedReplies(copy));
console.error(`To see that run step by step: node dist/pawl.js show --last -C ${copy}`);
