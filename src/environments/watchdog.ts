// SIGKILL gives Pawl no chance to stop its commands. So a small shell, outside Pawl's process group, holds a pipe from
// Pawl and is told which sessions run. However Pawl ends, the kernel closes that pipe, and the shell kills them.
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Variables } from '../core/folders.ts';
import { childProcess } from './child-process.ts';
import { randomName } from './random-name.ts';

/** Each line is the whole state: words such as `running:PID`, `exited:PID` and `starting:MARK`. */
const SCRIPT = `
while read -r line; do state=$line; done
leftovers=$1 sessions=' ' mark=

for word in $state; do
  id=\${word#*:}
  case $word in
    starting:*) mark=$id ;;
    running:*) sessions="$sessions$id " ;;
    # The leader is gone, so a process that has its number now is a stranger, and the session is over.
    exited:*) kill -0 "$id" || sessions="$sessions$id " ;;
  esac
done

# Fails for a zombie, which has ended already.
session_of() {
  read -r stat <"$1/stat" || return
  set -- \${stat##*) }
  session=$4
  [ "$1" != Z ]
}

for id in $sessions; do kill -s KILL -- "-$id"; done
# Linux also shows what has left the process group. That may fork while it is being killed, hence the rounds.
for round in 1 2 3 4 5 6 7 8 9 10; do
  again=
  if [ -n "$mark" ]; then
    for file in $(grep -lF "PAWL_COMMAND=$mark" /proc/[0-9]*/environ); do
      session_of "\${file%/*}" && sessions="$sessions$session "
    done
    # A program that is still being loaded shows no variables yet.
    [ "$round" = 1 ] && again=1
  fi
  for process in /proc/[0-9]*; do
    session_of "$process" || continue
    case $sessions in *" $session "*) kill -s KILL "\${process#/proc/}" && again=1 ;; esac
  done
  [ -n "$again" ] || break
  sleep 0.02
done
rm -rf -- "\${leftovers:?}"*
`;

export interface Watchdog {
  /** Starts the shell unless it runs already. */
  wake(): void;
  /** Call just before spawning, and give the command these variables: until its id is known, they are how it is found. */
  expect(): Variables;
  /** Call straight after spawning, whether or not that worked. */
  watch(leader: number | undefined): void;
  leaderExited(leader: number): void;
  /** The session is over, and its number may go to a stranger. */
  forget(leader: number): void;
  close(): void;
}

/** If Pawl dies, every file or folder whose path starts with `leftovers` is removed too. */
export function createWatchdog(leftovers: string): Watchdog {
  const sessions = new Map<number, 'running' | 'exited'>();
  let shell: ChildProcess | undefined;

  function wake(): void {
    if (shell) return;
    const started = childProcess().spawn('/bin/sh', ['-c', SCRIPT, 'pawl-watchdog', leftovers], {
      cwd: '/',
      env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    // A command may kill it. The next command then gets a new one, which is told everything.
    const onGone = () => {
      if (shell === started) shell = undefined;
    };
    started.on('error', onGone).on('exit', onGone).unref();
    (started.stdin as Socket | undefined)?.on('error', onGone).unref();
    shell = started;
  }

  /** Node writes to a pipe at once while there is room in it. */
  function tell(...more: string[]): void {
    const words = [...sessions].map(([leader, state]) => `${state}:${leader}`);
    shell?.stdin?.write(`${[...words, ...more].join(' ')}\n`);
  }

  return {
    wake,
    expect() {
      const mark = randomName();
      wake();
      tell(`starting:${mark}`);
      return { PAWL_COMMAND: mark };
    },
    watch(leader) {
      if (leader !== undefined) sessions.set(leader, 'running');
      tell();
    },
    leaderExited(leader) {
      if (sessions.has(leader)) sessions.set(leader, 'exited');
      tell();
    },
    forget(leader) {
      sessions.delete(leader);
      tell();
    },
    close() {
      shell?.kill('SIGKILL');
      shell = undefined;
    },
  };
}
