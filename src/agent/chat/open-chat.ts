// Wiring: a conversation from its parts.
import { usageError } from '../../core/errors.ts';
import type { Errand } from '../../core/events.ts';
import type { Said } from '../../core/messages.ts';
import { tryModel } from '../parts/open-model.ts';
import { headersOf, type Listed, runNamed, summarize } from '../runs/find-runs.ts';
import { loadRun } from '../runs/stored-run.ts';
import { setUp } from '../setup.ts';
import type { Change, Chat, ChatOptions, Person } from './chat.ts';
import { pastOf } from './chat-events.ts';
import { checkSaid, converse } from './converse.ts';
import { settleTrust } from './first-questions.ts';
import { contextOf, spendingOf, turnsOf } from './looking-back.ts';
import { openServers } from './servers.ts';
import { openSitting, type Sitting } from './sitting.ts';
import { takeTurn } from './take-turn.ts';
import { isStored, openThread, setUpFor, type Thread, unbegun, withChange } from './thread.ts';

const goingBack = () => import('./going-back.ts');

/** Throws at once for bad options or broken settings. */
export function openChat(options: ChatOptions, person: Person): Chat {
  const thread = openThread(options);
  const sitting = openSitting(thread, person);
  const { store } = thread;
  const { alone, showStatus } = sitting;
  const servers = openServers(sitting);

  async function getReady(signal: AbortSignal): Promise<void> {
    await settleTrust(sitting, signal);
    await servers.start();
  }

  /** A turn may have started servers, or changed what is trusted. Broken settings are for the next one to report. */
  const followServers = () => servers.start().catch(() => {});

  function wait(said: Said, as: 'steering' | 'follow_up'): void {
    thread.waiting.push({ said: checkSaid(said), as });
    showStatus();
  }

  const runErrand = (errand: Errand) =>
    alone(async (signal) => {
      if (!isStored(thread)) throw usageError(`There is nothing to ${errand.type} yet.`);
      if (errand.type === 'check' && thread.isPlanning) throw usageError('No check runs in plan mode. Leave it first.');
      return (await takeTurn(sitting, { errand }, signal)).result;
    });

  return {
    status: sitting.status,
    setup: () => (thread.setup = setUpFor(thread)),
    configure: (change) => configure(sitting, change),
    recent: (most) => recentRuns(thread, most),
    async *past() {
      if (isStored(thread)) yield* pastOf(store, thread.header);
    },
    diff: async () => (await goingBack()).patchOf(thread),
    context: async () =>
      isStored(thread) ? contextOf(await loadRun(store, thread.header.id), thread.context?.limit) : undefined,
    spending: () => spendingOf(isStored(thread) ? store.read(thread.header.id) : []),
    turns: async () => (isStored(thread) ? turnsOf(store, thread.header.id) : []),
    servers,

    steer: (said) => wait(said, 'steering'),
    queue: (said) => wait(said, 'follow_up'),
    takeBack() {
      const taken = thread.waiting.splice(0).map(({ said }) => said);
      showStatus();
      return taken;
    },
    interrupt: sitting.interrupt,
    skipCheck() {
      const skip = sitting.turn.skipCheck;
      skip?.();
      return skip !== undefined;
    },
    close() {
      servers.close();
      return sitting.close();
    },

    settleTrust: () => alone(getReady),
    send: (said) => alone((signal) => converse(sitting, said, signal).finally(followServers)),
    check: () => runErrand({ type: 'check' }),
    compact: async (focus) => void (await runErrand({ type: 'compact', focus })),
    shell: (command) =>
      alone(async (signal) => (await import('./own-command.ts')).runOwnCommand(sitting, command, signal)),
    undo: () => alone(async () => (await goingBack()).undo(thread, 'last_turn')),
    redo: () => alone(async () => (await goingBack()).undo(thread, 'redo')),
    rewind: (turn) => alone(async () => (await goingBack()).rewind(thread, turn)),
    fork: (files) => alone(async () => (await goingBack()).fork(thread, files)),
    load: (name) => alone(async () => (await goingBack()).turnTo(thread, (await runNamed(store, name)).id)),
    reset() {
      sitting.requireIdle();
      Object.assign(thread, unbegun(setUp(thread.options)));
      showStatus();
    },
  };
}

async function configure({ thread, turn, showStatus }: Sitting, change: Change): Promise<void> {
  if (change.model !== undefined || change.effort) {
    const wanted = setUpFor({ ...thread, options: withChange(thread, change) });
    await tryModel(wanted);
  }
  const options = withChange(thread, change);
  thread.setup = setUpFor({ ...thread, options });
  thread.options = options;
  if (change.mode) thread.isPlanning = change.mode === 'plan';
  turn.hasOldSettings = true;
  showStatus();
}

async function recentRuns({ store, setup }: Thread, most: number): Promise<Listed[]> {
  const runs: Listed[] = [];
  for await (const header of headersOf(store, setup.project, () => {})) {
    if (runs.length === most) break;
    runs.push(await summarize(store, header));
  }
  return runs;
}
