// Every process that a command starts has an owner, who knows whether it still runs and can end it.
import { readdirSync, readFileSync } from 'node:fs';
import { waitFor, withResolver } from '../core/timing.ts';

const POLL_MS = 100;
/** How long processes get to tidy up, between SIGTERM and SIGKILL. */
const GRACE_MS = 1000;

/** Session leaders whose processes may still run. */
const owned = new Set<number>();

function killOwned(): void {
  for (const leader of owned) signalSession(leader, 'SIGKILL');
}

/** Watches the session that `leader` leads. `exited` settles when the leader itself has gone. */
export function ownProcesses(leader: number, exited: Promise<unknown>) {
  if (owned.size === 0) process.once('exit', killOwned);
  owned.add(leader);
  const { promise: ended, resolve } = withResolver();
  let poller: NodeJS.Timeout | undefined;
  let witness: number | undefined;

  function release(): void {
    clearInterval(poller);
    // From here on the number may be given to a stranger, and must never be signalled again.
    owned.delete(leader);
    if (owned.size === 0) process.off('exit', killOwned);
    resolve();
  }

  function isRunning(): boolean {
    if (!owned.has(leader)) return false;
    if (witness === undefined || !isMember(witness, leader)) [witness] = membersOf(leader);
    if (witness === undefined) release();
    return witness !== undefined;
  }

  void exited.then(() => {
    if (isRunning()) poller = setInterval(isRunning, POLL_MS);
  });

  async function stop(): Promise<void> {
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      if (!isRunning()) return;
      signalSession(leader, signal);
      await waitFor(ended, GRACE_MS);
    }
    // What survives SIGKILL is stuck in the kernel or belongs to another user. Waiting will not help.
    release();
  }

  return { ended, isRunning, stop };
}

function signalSession(leader: number, signal: NodeJS.Signals): void {
  const members = membersOf(leader);
  send(-leader, signal);
  for (const pid of members) send(pid, signal);
}

/** Ids to signal. Linux shows the whole session, and so programs like `timeout` that leave the process group. */
function membersOf(leader: number): number[] {
  const groupExists = send(-leader, 0);
  if (process.platform !== 'linux') return groupExists ? [-leader] : [];
  // After most commands nothing is left, and a look at the younger processes is enough to know that.
  const lowest = groupExists ? 1 : leader;
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid >= lowest && isMember(pid, leader));
}

function isMember(pid: number, leader: number): boolean {
  if (pid < 0) return send(pid, 0);
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const [state, , , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 4);
    // A zombie has ended. In a container, nobody may ever collect it.
    return Number(session) === leader && state !== 'Z';
  } catch {
    return false;
  }
}

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
