import { VERSION } from '../core/version.ts';
import { newRunId } from './file-store.ts';

export function newHeader(workspace: string) {
  const now = new Date();
  return { id: newRunId(now), startedAt: now.toISOString(), workspace, pawlVersion: VERSION };
}
