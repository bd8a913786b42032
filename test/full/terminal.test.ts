// The command in a real terminal.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '../models/support.ts';
import { PAWL, serve } from '../support/command.ts';
import { bash } from '../support/play.ts';
import { project } from '../support/project.ts';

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

test('commands wait for a yes, a no or an all', async () => {
  const p = project();
  const { model } = await serve(['a', 'b', 'c', 'd'].map((name) => bash(`touch ${name}`)));
  const screen = terminal(p, ['run', 'Go.', ...model]);
  for (const [name, answer] of Object.entries({ a: 'y', b: 'n', c: 'a' })) {
    await screen.shows(new RegExp(`\\| touch ${name}\\nAllow\\?`));
    expect(p.text(name)).toBeUndefined();
    screen.type(answer, 'Enter');
  }
  await screen.shows(/Changed: a, c, d\n.*exit 0/s);
  expect(screen.styled()).toContain('\x1b[33m');
});

test('Ctrl+C at a question cancels the run, even when the task came from a pipe; NO_COLOR is obeyed', async () => {
  const p = project();
  const { model } = await serve([bash('touch made')]);
  const screen = terminal(p, ['run', '-', ...model], 'echo Go. | NO_COLOR=1');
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
