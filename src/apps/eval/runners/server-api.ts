// The little of a Pawl server's API that an evaluation needs.
import { randomUUID } from 'node:crypto';
import type { RunResult } from '../../../agent/events/event-schema.ts';
import { messageOf, PawlError } from '../../../core/errors.ts';
import { clip, oneLine } from '../../../core/format.ts';
import { isObject, parseJson } from '../../../core/json.ts';
import { sleep } from '../../../core/timing.ts';

const REQUEST_TIMEOUT_MS = 60_000;
const RETRY_MS = 1000;

export interface RemoteRun {
  id: string;
  status: string;
  cost_usd: number | null;
  result: RunResult | null;
}

export type ServerApi = ReturnType<typeof serverApi>;

/** A server that is away or busy is asked again for `patienceMs`, since its runs go on after a restart. */
export function serverApi(url: string, token: string, signal: AbortSignal, patienceMs: number) {
  async function call(path: string, body?: object): Promise<string> {
    const posting = body && { 'content-type': 'application/json', 'idempotency-key': randomUUID() };
    const headers = { authorization: `Bearer ${token}`, ...posting };
    const request = { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body), redirect: 'error' as const };
    for (const giveUpAt = Date.now() + patienceMs; ; ) {
      const answer = await fetch(`${url}/v1/runs${path}`, {
        ...request,
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      })
        .then(async (response) => ({ response, text: await response.text() }))
        .catch((error) => ({ response: undefined, text: messageOf(error.cause ?? error) }));
      const { response, text } = answer;
      if (response?.ok) return text;
      const mayPass = !response || response.status === 429 || response.status >= 500;
      if (!mayPass) throw new PawlError('usage', `The server at ${url} refused: ${complaintIn(text)}`);
      if (signal.aborted || Date.now() >= giveUpAt)
        throw new PawlError('environment', `The server at ${url} cannot be reached: ${complaintIn(text)}`);
      await sleep(Number(response?.headers.get('retry-after')) * 1000 || RETRY_MS, signal);
    }
  }
  return {
    start: async (request: object): Promise<RemoteRun> => JSON.parse(await call('', request)),
    read: async (id: string): Promise<RemoteRun> => JSON.parse(await call(`/${id}`)),
    cancel: (id: string) => call(`/${id}/cancel`, {}),
    patch: (id: string) => call(`/${id}/patch`),
    events: (id: string) => call(`/${id}/events`),
    list: () => call('?limit=1'),
  };
}

function complaintIn(text: string): string {
  const body = parseJson(text);
  return clip(oneLine(isObject(body) && isObject(body.error) ? messageOf(body.error) : text), 400);
}
