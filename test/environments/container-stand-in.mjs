// Stands in for the `docker` and `podman` commands. It refuses any argument that it does not know, and runs programs
// on this machine with no walls at all: it tests Pawl's side of the conversation, not containment.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

const [state, called, verb, ...args] = process.argv.slice(2);
const { is = called, ...given } = JSON.parse(readFileSync(join(state, 'given.json'), 'utf8'));
appendFileSync(join(state, 'calls'), `${JSON.stringify([called, verb, ...args])}\n`);

function fail(message, code = 125) {
  console.error(message);
  process.exit(code);
}

/** Flags end at the first other word, as they do for the engines. */
function parse(switches, values) {
  const at = args.findIndex((word) => !word.startsWith('-'));
  const options = Object.fromEntries([
    ...switches.map((name) => [name, { type: 'boolean' }]),
    ...values.map((name) => [name, { type: 'string', multiple: true }]),
  ]);
  return [parseArgs({ args: args.slice(0, at), options }).values, ...args.slice(at)];
}

function checkMount(row) {
  const fields = [...row.matchAll(/"((?:[^"]|"")*)"|[^,]+/g)].map(
    ([all, quoted]) => quoted?.replaceAll('""', '"') ?? all,
  );
  for (const field of fields) {
    const isKnown = /^(type=(bind|tmpfs)$|source=\/|target=\/|ro$)/.test(field);
    if (!isKnown && !(field === 'notmpcopyup' && is === 'podman')) fail(`invalid mount field ${field}`);
    if (field.startsWith('source=') && !existsSync(field.slice(7))) fail(`bind ${field} does not exist`);
  }
}

/** Detached, as in a real container: it leads a session, and outlives a killed client. */
async function runInside(name, [program, ...rest], { cwd }, env = {}) {
  const image = { PATH: given.path ?? '/usr/bin:/bin', HOME: given.home ?? state, IN_CONTAINER: name };
  const stdio = ['inherit', 'inherit', given.lateErrors ? 'pipe' : 'inherit'];
  const child = spawn(program, rest, { cwd, env: { ...image, ...env }, stdio, detached: true });
  // An engine carries the two streams apart, and keeps no order between them.
  const errors = [];
  child.stderr?.on('data', (chunk) => errors.push(chunk)).on('end', () => process.stderr.write(Buffer.concat(errors)));
  const [code, signal] = await once(child, 'exit').catch(() =>
    fail(`exec: "${program}": executable file not found`, 127),
  );
  process.exitCode = code ?? 128 + constants.signals[signal];
}

function remove(name) {
  rmSync(join(state, name), { force: true });
  for (const pid of readdirSync('/proc')) {
    try {
      if (readFileSync(`/proc/${pid}/environ`, 'latin1').includes(`IN_CONTAINER=${name}\0`))
        process.kill(+pid, 'SIGKILL');
    } catch {
      // Not a process, or gone already.
    }
  }
}

if (verb === '--version') {
  console.log(`${is} version 1`);
} else if (verb === 'info') {
  if (given.down?.includes(called)) fail('Cannot connect to the daemon. Is it running?', 1);
  if (is === 'podman' && args[1] === '{{.Host.Security.Rootless}}') console.log(String(given.rootless === true));
  else if (is === 'docker' && args[1] === '{{json .SecurityOptions}}')
    console.log(given.rootless ? '["name=rootless"]' : '[]');
  else fail('unknown template field');
} else if (verb === 'image' && args[0] === 'inspect') {
  if (args.at(-1) !== 'test-image') fail(`No such image: ${args.at(-1)}`, 1);
} else if (verb === 'run') {
  const [flags, image, ...rest] = parse(
    ['rm', 'interactive'],
    'pull log-driver name memory memory-swap cpus pids-limit cap-drop security-opt network user mount workdir entrypoint'
      .split(' ')
      .concat(is === 'podman' ? ['userns'] : []),
  );
  if (image !== 'test-image' || !flags.rm || !flags.interactive) fail('not the run that was expected');
  flags.mount.forEach(checkMount);
  if (given.warning) console.error(given.warning);
  const [[name], [cwd]] = [flags.name, flags.workdir];
  writeFileSync(join(state, name), JSON.stringify({ cwd }));
  process.on('exit', () => remove(name));
  await runInside(name, [...flags.entrypoint, ...rest], { cwd });
} else if (verb === 'exec') {
  const [{ env = [] }, name, ...argv] = parse(['interactive'], ['env']);
  if (!existsSync(join(state, name))) fail(`No such container: ${name}`);
  const passed = Object.fromEntries(env.map((variable) => [variable, process.env[variable]]));
  await runInside(name, argv, JSON.parse(readFileSync(join(state, name), 'utf8')), passed);
} else if (verb === 'rm' && args[0] === '--force') {
  remove(args[1]);
} else {
  fail(`unknown command ${verb}`);
}
