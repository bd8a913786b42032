// The conversations that the editor has open. A session's id is its run's.

import { isAbsolute } from 'node:path';
import type { AgentContext } from '@agentclientprotocol/sdk';
import type { ChatOptions } from '../../agent/chat/chat.ts';
import { workspaceAt } from '../../agent/setup.ts';
import { usageError } from '../../core/errors.ts';
import { takeTurns } from '../../core/timing.ts';
import { openStore } from '../common/open-store.ts';
import { openSession, type Session } from './session.ts';

export class UnknownSession extends Error {}

export type Sessions = ReturnType<typeof createSessions>;

export function absolute(cwd: string): string {
  if (isAbsolute(cwd)) return cwd;
  throw usageError(`cwd must be an absolute path, but it is "${cwd}".`);
}

export function createSessions(options: ChatOptions) {
  const open = new Map<string, Session>();
  const visited = new Set<string>();
  // So that no run is opened twice, and none after the end.
  const inTurn = takeTurns();

  async function add(workspace: string, client: AgentContext, runId?: string): Promise<Session> {
    // --trust is for a project as it was first found: by a later session, the agent may have edited its settings.
    const trust = options.trust && !visited.has(workspace);
    const session = await openSession({ ...options, cwd: workspace, trust }, client, runId);
    visited.add(workspace);
    open.set(session.id, session);
    return session;
  }

  function get(id: string): Session {
    const session = open.get(id);
    if (session) return session;
    throw new UnknownSession(`No session "${id}" is open. Load it, or start a new one.`);
  }

  async function takeUp(id: string, workspace: string, client: AgentContext): Promise<Session> {
    const known = open.get(id);
    const home = known?.workspace ?? (await workspaceOfIdle(id));
    if (home !== workspace) throw usageError(`Session ${id} works in ${home}. Open that folder to go on with it.`);
    return known ?? add(workspace, client, id);
  }

  async function close(id: string): Promise<Session> {
    const session = get(id);
    open.delete(id);
    await session.close();
    return session;
  }

  return {
    get,
    find: (id: string) => open.get(id),
    start: ({ cwd }: { cwd: string }, client: AgentContext) => inTurn(() => add(workspaceAt(absolute(cwd)), client)),
    takeUp: ({ sessionId, cwd }: { sessionId: string; cwd: string }, client: AgentContext) =>
      inTurn(() => takeUp(sessionId, workspaceAt(absolute(cwd)), client)),
    close: async (id: string) => (await inTurn(() => close(id))).answered(),
    closeAll: () => inTurn(() => Promise.all([...open.keys()].map(close))),
  };
}

async function workspaceOfIdle(id: string): Promise<string> {
  const store = openStore();
  if (!(await store.ids()).includes(id))
    throw new UnknownSession(`There is no session "${id}". One is stored from its first message on. See: pawl runs`);
  if (await store.isLive(id)) throw usageError(`Another process is working on run ${id}. Wait for it, or stop it.`);
  return (await store.header(id)).workspace;
}
