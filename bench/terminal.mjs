// The terminal's speed in a real pseudo-terminal. It needs python3, since Node cannot open one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startScriptedServer } from '../dist/lib/testing/index.js';
import { median, printFigures, times } from './common/figures.mjs';
import { call, inNewPlace, modelFlags, PAWL, writeFiles } from './common/place.mjs';

const [LAUNCHES, KEYS, LONG_RUN] = [15, 101, 1000];
const PATIENCE_MS = 300_000;

/** Says that it is up, starts the program in a terminal at the first byte that it gets, and then relays both ways. */
const RELAY = `
import fcntl, os, pty, select, struct, sys, termios
os.write(1, b'up')
os.read(0, 1)
pid, terminal = pty.fork()
if not pid:
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack('HHHH', 30, 100, 0, 0))
    os.execv(sys.argv[1], sys.argv[1:])
while True:
    source = select.select([0, terminal], [], [])[0][0]
    data = os.read(source, 65536)
    if not data: break
    os.write(1 if source else terminal, data)
os.close(terminal)
os.waitpid(pid, 0)`;

/** Gives `use` a Pawl that is about to be launched, and whose model reads `steps - 1` files before it answers. */
const withTerminal = (steps, use) => inNewPlace((place) => useTerminal(place, steps, use));

async function useTerminal({ cwd, env: bareEnv }, steps, use) {
  writeFiles(
    cwd,
    times(steps, (n) => [`file${n}`, `text ${n}\n`]),
  );
  const server = await startScriptedServer((_, turn) =>
    turn + 1 < steps
      ? { text: `Reading **file ${turn + 1}**.`, calls: [call('read', { path: `file${turn + 1}` })] }
      : { text: 'Done.' },
  );
  const limits = ['--max-steps', '2000', '--token-budget', '1000000000', '--context-window', '1000000'];
  const pawl = [process.execPath, PAWL, ...modelFlags(server.url), ...limits, '--approve', 'auto', '--no-check'];
  const env = { ...bareEnv, TERM: 'xterm-256color', LANG: 'C.UTF-8' };
  const relay = spawn('python3', ['-c', RELAY, ...pawl], { cwd, env, stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(relay, 'close');

  /** Types, and gives the milliseconds until the output matches. */
  function until(keys, wanted) {
    const { stdout, stdin } = relay;
    const startedAt = performance.now();
    let seen = '';
    return new Promise((done, fail) => {
      const giveUp = () => fail(new Error(`The terminal never showed ${wanted}. It ended with:\n${seen}`));
      const timer = setTimeout(giveUp, PATIENCE_MS).unref();
      closed.then(giveUp, fail);
      stdout.on('data', function hear(data) {
        seen = seen.slice(-2000) + data;
        if (!wanted.test(seen)) return;
        stdout.off('data', hear);
        clearTimeout(timer);
        done(performance.now() - startedAt);
      });
      stdin.write(keys);
    });
  }

  try {
    await until('', /up/);
    return await use(until, server);
  } finally {
    relay.stdin.end();
    await closed.catch(() => {});
    await server.close();
  }
}

/** Bracketed paste is turned on just after the terminal's own echo is turned off, so the echo that follows is Pawl's. */
const launch = async (until) => (await until('\n', /\[\?2004h/)) + (await until('Q', /Q/));

const echoAfter = (steps) =>
  withTerminal(steps, async (until, server) => {
    await launch(until);
    await until('\r', /tokens in/);
    if (server.requests.length !== steps) throw new Error(`It took ${server.requests.length} steps, not ${steps}.`);
    const echoes = [];
    for (let n = 0; n < KEYS; n++) {
      // As a quick typist does.
      await new Promise((done) => setTimeout(done, 30));
      echoes.push(await until(n % 2 ? '\x7f' : 'Z', n % 2 ? /\[3G/ : /Z/));
    }
    return median(echoes);
  });

const launches = [];
for (let round = 0; round < LAUNCHES; round++) launches.push(await withTerminal(1, launch));
const figures = {
  'Launch until the prompt echoes a key, ms': median(launches),
  "A key's echo after 1 step, ms": await echoAfter(1),
  "A key's echo after 1,000 steps, ms": await echoAfter(LONG_RUN),
};
printFigures(`The terminal: medians of ${LAUNCHES} launches, and of ${KEYS} keys.`, figures);
