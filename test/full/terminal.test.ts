// The command in a real terminal.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '../models/support.ts';
import { PAWL, pawl, serve } from '../support/command.ts';
import { bash } from '../support/play.ts';
import { BUGGY, project } from '../support/project.ts';

function terminal(p: any, args: string[], prefix = '') {
  const socket = join(p.base, 'tmux');
  const tmux = (...more: string[]) =>
    execFileSync('tmux', ['-S', socket, ...more], { env: p.env, cwd: p.dir, encoding: 'utf8' });
  const script = `trap : INT; ${prefix} "$@"; echo "exit $?"; sleep 600`;
  tmux('new-session', '-d', '-x', '120', '-y', '60', 'bash', '-c', script, 'bash', process.execPath, PAWL, ...args);
  onTestFinished(() => void tmux('kill-server'));
  return {
    shows: (pattern: RegExp) =>
      vi.waitFor(() => expect(tmux('capture-pane', '-p', '-J')).toMatch(pattern), { timeout: 30_000 }),
    type: (...keys: string[]) => tmux('send-keys', ...keys),
    styled: () => tmux('capture-pane', '-p', '-e'),
  };
}

test('a question waits for a yes, a no, or a grant that covers just that command', async () => {
  const p = project();
  const { model } = await serve(['a', 'b', 'c', 'c', 'd'].map((name) => bash(`touch ${name}`)));
  const screen = terminal(p, ['run', 'Go.', ...model, '--approve', 'ask']);
  for (const [name, answer] of Object.entries({ a: 'y', b: 'n', c: 'r', d: 'p' })) {
    await screen.shows(new RegExp(`\\| touch ${name}\\n.*run:touch ${name}\\nAllow\\?`));
    expect(p.text(name)).toBeUndefined();
    screen.type(answer, 'Enter');
  }
  await screen.shows(/Changed: a, c, d\n.*exit 0/s);
  expect(screen.styled()).toContain('\x1b[33m');
  expect((await pawl(p, ['permissions'])).stdout).toBe('allow  run:touch d  (saved)\n');
});

test('changed tests are shown as a diff, and a yes to old failures is remembered', async () => {
  const p = project(BUGGY);
  const launch = async (command: string) =>
    terminal({ ...p, base: project().base }, ['run', 'Go.', ...(await serve([bash(command)])).model]);
  const old = await launch('touch a');
  await old.shows(/Nothing new broke.*remember that for this project/s);
  old.type('y', 'Enter');
  await old.shows(/\nunverified: .*exit 0/s);
  await (await launch('touch b')).shows(/^(?!.*remember).*\nunverified: .*exit 0/s);
  expect((await pawl(p, ['permissions'])).stdout).toBe('allow  old-failures  (saved)\n');

  const changed = await launch("sed -i 's/5/-1/' check.js");
  await changed.shows(/Accept these changes.*\| \+.*-1\);\n.*\[y\]es, \[n\]o:/s);
  changed.type('y', 'Enter');
  await changed.shows(/\nverified: .*check.js: .*\(accepted\).*exit 0/s);
});

test("trust in a project's settings is asked for once, and again when they change", async () => {
  const { env, ...p } = project({ '.pawl/config.json': '{"network":["a.invalid"]}' });
  const { model } = await serve([]);
  const launch = () => terminal({ ...p, env, base: project().base }, ['run', 'Go.', ...model]);
  const first = launch();
  await first.shows(/network: \["a.invalid"\]\nTrust it/);
  first.type('y', 'Enter');
  await first.shows(/network a.invalid.*exit 0/s);
  await launch().shows(/^(?!.*Trust it).*network a.invalid.*exit 0/s);

  p.write({ '.pawl/config.json': '{"network":"on"}' });
  const changed = launch();
  await changed.shows(/Trust it/);
  changed.type('Enter');
  await changed.shows(/network off.*exit 0/s);
});

test('Ctrl+C at a question cancels the run, even when the task came from a pipe; NO_COLOR is obeyed', async () => {
  const p = project();
  const { model } = await serve([bash('touch made')]);
  const screen = terminal(p, ['run', '-', ...model, '--approve', 'ask'], 'echo Go. | NO_COLOR=1');
  await screen.shows(/Allow\?/);
  screen.type('C-c');
  await screen.shows(/cancelled.*exit 130/s);
  expect(p.text('made')).toBeUndefined();
  expect(screen.styled()).not.toContain('\x1b[');
});

test('with no model, the embedded one is offered with its size, and a yes is remembered', async () => {
  let asked = 0;
  const hub = await listen((_, response) => void (++asked && response.writeHead(403).end()));
  const prefix = `HF_ENDPOINT=${hub.url}`;
  const { env } = project();
  const launch = () => terminal({ ...project(), env }, ['run', 'Go.'], prefix);

  for (const [answer, exit] of Object.entries({ n: /exit 2/, y: /403.*exit 6/s })) {
    const screen = launch();
    await screen.shows(/about [\d.]+ GiB.*Download it\?/s);
    expect(asked).toBe(0);
    screen.type(answer, 'Enter');
    await screen.shows(exit);
  }
  await launch().shows(/^(?!.*Download it).*exit 6/s);
});
