// Runs a command in the container. Killing the engine's client would leave it running, so it is stopped from inside.
import type { Environment, RunningCommand } from '../../core/environment.ts';
import { PawlError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { sleep, waitFor, withResolver } from '../../core/timing.ts';
import { localEnvironment } from '../local.ts';
import { randomName } from '../random-name.ts';
import { NOTE_FUNCTION, splitNotes } from './command-output.ts';
import type { Engine } from './engine.ts';
import type { FirstProcess } from './first-process.ts';
import { bashArguments } from './run-arguments.ts';

/** Notes the session's id when the program starts, and its exit code when it ends. */
const wrapper = (hasInput = false) => `
# The engine keeps no order between two streams, and what is said before the first note must arrive before it.
exec 2>&1
mark=$1
shift
${NOTE_FUNCTION}
read -r stat </proc/$$/stat
fields=(\${stat##*) })
[[ \${fields[3]} == $$ ]] || { echo 'the engine gave it no session of its own, so it could not be stopped'; exit 1; }
type -P -- "$1" >/dev/null || { echo 'the image has no such program'; exit 1; }
# A user whom the image does not know has no home, or is given the workspace as one.
if [[ ! -w $HOME || $HOME == / || $HOME == "$PWD" ]]; then export HOME=/tmp/home; mkdir -p "$HOME"; fi
# The first note goes round cat, which the program could kill before it had passed that on.
exec 3>&1
{
  # Job control gives the program a process group of its own.
  set -m
  (note $$ >&3; exec -- "$@" 2>&1 3>&-) ${hasInput ? '<&0' : '</dev/null'} &
  set +m
  wait $!
  note $?
} 2>/dev/null | cat
`;

const START_DEADLINE_MS = 60_000;
const POLL_MS = 100;
/** How long processes get to tidy up, between SIGTERM and SIGKILL, and output gets to arrive. */
const GRACE_MS = 1000;
const KILL_ROUNDS = 20;
const MAX_COMPLAINT_CHARS = 2000;

export function containerCommands(engine: Engine, name: string, first: FirstProcess, variables: Variables) {
  // The client passes on the variables that it is told the names of, which keeps their values out of `ps`.
  const host = localEnvironment({ root: '/', env: { ...engine.env, ...variables } });
  const passed = new Set(Object.keys(variables));
  const running = new Set<RunningCommand>();

  const start: Environment['start'] = async (argv, onOutput, options) => {
    const mark = randomName();
    const [started, exited] = [withResolver<number>(), withResolver<number>()];
    let hasStarted = false;
    let complaint = '';
    const output = splitNotes(
      mark,
      (value) => {
        (hasStarted ? exited : started).resolve(value);
        hasStarted = true;
      },
      (chunk) => {
        if (hasStarted) onOutput(chunk);
        else complaint = (complaint + chunk).slice(0, MAX_COMPLAINT_CHARS);
      },
    );
    const flags = [
      ...[...passed].map((variable) => `--env=${variable}`),
      ...(options?.hasInput ? ['--interactive'] : []),
    ];
    const exec = [engine.program, 'exec', ...flags, name, 'bash', ...bashArguments(wrapper(options?.hasInput))];
    const client = await host.start([...exec, mark, ...argv], output.push, options);
    void client.exited.then(output.flush);
    const session = await waitFor(Promise.race([started.promise, client.exited.then(() => 0)]), START_DEADLINE_MS);
    if (session.type !== 'done' || session.value === 0) {
      await client.stop();
      const cause = complaint.trim() || 'the engine did not answer';
      throw new PawlError('environment', `Could not start ${argv[0]} in the container: ${cause}`);
    }
    // The wrapper may be killed, and then the client's exit code is all there is.
    const command = follow(first, session.value, Promise.race([exited.promise, client.exited]), client);
    running.add(command);
    void command.ended.then(() => running.delete(command));
    return command;
  };

  function setVariables(more: Variables): void {
    host.setVariables?.(more);
    for (const [variable, value] of Object.entries(more)) passed[value === undefined ? 'delete' : 'add'](variable);
  }

  return {
    start,
    setVariables,
    stopAll: () => Promise.all([...running].map((command) => command.stop())),
    close: host.close,
  };
}

function follow(first: FirstProcess, session: number, exitCode: Promise<number>, client: RunningCommand) {
  let isRunning = true;
  const { promise: emptied, resolve: onEmpty } = withResolver();

  function release(): void {
    // From here on the number may be given to another command, and must never be signalled again.
    isRunning = false;
    onEmpty();
  }

  async function signal(name: 'TERM' | 'KILL' | 0): Promise<void> {
    // With the container gone, so are its processes.
    if (isRunning && (await first.signal(session, name).catch(() => 0)) === 0) release();
  }

  async function lookAgain(): Promise<void> {
    if (isRunning) await sleep(POLL_MS);
    await signal(0);
  }

  const exited = exitCode.then(async (code) => {
    await signal(0);
    await lookAgain();
    return code;
  });
  void exited.then(async () => {
    while (isRunning) await lookAgain();
  });
  const ended = emptied.then(async () => {
    await waitFor(client.exited, GRACE_MS);
    await client.stop();
  });

  async function stop(): Promise<void> {
    await signal('TERM');
    await waitFor(emptied, GRACE_MS);
    // A process may fork between being listed and being killed.
    for (let round = 0; isRunning && round < KILL_ROUNDS; round++) {
      await signal('KILL');
      await waitFor(emptied, POLL_MS);
    }
    release();
    await ended;
  }

  return { exited, ended, input: client.input, isRunning: () => isRunning, stop } satisfies RunningCommand;
}
