import type { ListSessionsRequest, ListSessionsResponse } from '@agentclientprotocol/sdk';
import { workspaceAt } from '../../agent/setup.ts';
import { attempt, usageError } from '../../core/errors.ts';
import type { RunHeader } from '../../core/store.ts';
import { openStore } from '../common/open-store.ts';
import { titledRuns } from '../common/titled-runs.ts';
import { absolute } from './sessions.ts';

const PAGE = 50;

/** Newest first. Ids sort by time, so the last one of a page is the cursor for the next. */
export async function listSessions({ cwd, cursor }: ListSessionsRequest): Promise<ListSessionsResponse> {
  if (cursor && !/^\d{8}-/.test(cursor)) throw usageError(`"${cursor}" is not a cursor from session/list.`);
  const folder = cwd ? absolute(cwd) : undefined;
  const real = folder && (attempt(() => workspaceAt(folder)) ?? folder);
  const isWanted = ({ id, workspace }: RunHeader) => (!real || workspace === real) && (!cursor || id < cursor);
  const store = openStore();
  const runs = await titledRuns(store, isWanted, PAGE + 1);
  const sessions = await Promise.all(
    runs.slice(0, PAGE).map(async ({ header, title }) => ({
      sessionId: header.id,
      // The editor may know its folder by a link.
      cwd: folder ?? header.workspace,
      title,
      updatedAt: new Date(await store.lastAliveMs(header.id)).toISOString(),
    })),
  );
  return { sessions, nextCursor: runs.length > PAGE ? sessions.at(-1)?.sessionId : undefined };
}
