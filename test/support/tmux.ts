// The built command in a real terminal, on a tmux server of the test's own.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { PAWL } from './command.ts';
import { isAlive, type Project } from './project.ts';

export interface TerminalOptions {
  columns?: number;
  rows?: number;
  env?: Record<string, string>;
  /** Bash, in which `"$@"` is Pawl and its arguments. */
  script?: string;
}

export const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 30_000, interval: 25 });

/** Once Pawl has ended, the screen shows `exit CODE` and stays. */
export function openTerminal(where: Project, args: string[], options: TerminalOptions = {}) {
  const { columns = 100, rows = 30, env = {}, script = '"$@"' } = options;
  const folder = mkdtempSync(join(where.base, 't'));
  const [pidFile, pasteFile] = [join(folder, 'pid'), join(folder, 'paste')];
  const tmux = (...more: string[]) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', join(folder, 's'), ...more], {
      env: where.env,
      cwd: where.dir,
      encoding: 'utf8',
      maxBuffer: 2 ** 26,
    });
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const pawl = ['sh', '-c', 'echo $$ > "$0"; exec env "$@"', pidFile, ...variables, process.execPath, PAWL, ...args];
  const shell = ['bash', '-c', `trap : INT; ${script}; echo "exit $?"; sleep 600`, 'bash'];
  tmux('new-session', '-d', '-x', String(columns), '-y', String(rows), ...shell, ...pawl);
  const pid = () => Number(readFileSync(pidFile, 'utf8'));
  onTestFinished(async () => {
    tmux('kill-server');
    // Pawl saves its run when it loses its terminal, and the folder is about to be removed.
    if (existsSync(pidFile)) await eventually(() => expect(isAlive(pid()), 'Pawl outlives its terminal').toBe(false));
  });

  const screen = () => tmux('capture-pane', '-p', '-J');
  const all = () => tmux('capture-pane', '-p', '-J', '-S', '-');
  const keys = (...names: string[]) => void tmux('send-keys', ...names);
  const type = (text: string) => keys('-l', '--', text);
  const shows = (wanted: RegExp | string) => eventually(() => expect(all()).toMatch(wanted));
  return {
    tmux,
    /** What is visible now. */
    screen,
    /** The scrollback and the screen. */
    all,
    styled: () => tmux('capture-pane', '-p', '-e'),
    /** Waits until the scrollback or the screen has this. */
    shows,
    /** Waits until the screen does not have this. */
    hides: (unwanted: RegExp | string) => eventually(() => expect(screen()).not.toMatch(unwanted)),
    /** Waits for the prompt. */
    ready: () => shows(/^>/m),
    /** By tmux's names, such as `Enter`, `Escape`, `C-c`, `M-Enter` or `BTab`. */
    keys,
    type,
    /** Types a line, and Enter. */
    say(text: string) {
      type(text);
      keys('Enter');
    },
    /** Waits for a decision's choices, and presses a letter. */
    async answer(letter: string) {
      await eventually(() => expect(screen()).toMatch(new RegExp(`\\(${letter}\\) .*a letter, or`, 's')));
      type(letter);
    },
    paste(text: string, { isBracketed = true } = {}) {
      writeFileSync(pasteFile, text);
      tmux('load-buffer', pasteFile);
      tmux('paste-buffer', '-d', ...(isBracketed ? ['-p'] : []));
    },
    resize: (width: number, height: number) => void tmux('resize-window', '-x', String(width), '-y', String(height)),
    /** One of tmux's formats, such as `window_bell_flag` or `cursor_x`. */
    ask: (format: string) => tmux('display-message', '-p', `#{${format}}`).trim(),
    pid,
  };
}
