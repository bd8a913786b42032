// Reports endings, signed as the Standard Webhooks specification has it. A delivery is a row, so none is lost in a crash.
import { createHmac } from 'node:crypto';
import { messageOf, usageError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { createFetch } from '../../extensions/mcp/fetch.ts';
import type { Delivery, Registry } from '../common/service/registry.ts';
import type { Report } from './http/schemas.ts';
import { withNextStep } from './next-step.ts';

const TIMEOUT_MS = 10_000;
const AT_ONCE = 8;
/** The waits double from a second to an hour, which makes about a day in all. */
const MOST_ATTEMPTS = 36;
const waitAfter = (attempts: number) => Math.min(1000 * 2 ** (attempts - 1), 3_600_000);

export interface Webhook {
  url: string;
  key: Buffer;
}

export function webhookAt(url: string, secret = ''): Webhook {
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : Buffer.from(secret);
  if (key.length >= 16) return { url, key };
  const make = 'export PAWL_WEBHOOK_SECRET=whsec_$(openssl rand -base64 32)';
  throw usageError(`The webhook needs a secret of 16 bytes or more to sign with. Make one with: ${make}`);
}

interface Sender {
  registry: Registry;
  env: Variables;
  signal: AbortSignal;
  log(line: string): void;
}

/** Tries each delivery that is due, once. */
export async function deliverDue({ url, key }: Webhook, { registry, env, signal, log }: Sender): Promise<void> {
  const fetch = createFetch({ env, refusalOf: () => undefined }, { signal });

  async function post(id: string, { runId, repository, ending, at }: Delivery): Promise<void> {
    const type = ending.outcome === 'needs_user' ? 'run.waiting' : 'run.ended';
    const report: Report = { type, timestamp: at, data: { run_id: runId, repository, ...withNextStep(runId, ending) } };
    const [body, now] = [JSON.stringify(report), String(Math.floor(Date.now() / 1000))];
    const signature = `v1,${createHmac('sha256', key).update(`${id}.${now}.${body}`).digest('base64')}`;
    const signed = { 'webhook-id': id, 'webhook-timestamp': now, 'webhook-signature': signature };
    const headers = { 'content-type': 'application/json', ...signed };
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), TIMEOUT_MS);
    try {
      const response = await fetch(url, { method: 'POST', headers, body, signal: timeout.signal });
      await response.body?.cancel();
      if (!response.ok) throw new Error(`it answered with status ${response.status}`);
    } catch (error) {
      throw timeout.signal.aborted ? new Error('it did not answer in time') : error;
    } finally {
      clearTimeout(timer);
    }
  }

  async function deliver(id: string): Promise<void> {
    // Put off for the time of the attempt, so that a second server leaves it alone.
    const delivery = await registry.transaction(async (rows) => {
      const row = await rows.get('webhooks', id);
      if (!row || row.dueMs > Date.now()) return undefined;
      await rows.put('webhooks', id, { ...row, dueMs: Date.now() + TIMEOUT_MS });
      return row;
    });
    if (!delivery) return;
    const fault = await post(id, delivery).then(() => undefined, messageOf);
    const attempts = delivery.attempts + 1;
    const isOver = fault === undefined || attempts >= MOST_ATTEMPTS;
    if (fault !== undefined && !signal.aborted && (isOver || attempts === 1))
      log(`The webhook did not take ${id}: ${fault}. It is ${isOver ? 'given up' : 'tried again for a day'}.`);
    const later = { ...delivery, attempts, dueMs: Date.now() + waitAfter(attempts) };
    await registry.transaction((rows) => (isOver ? rows.delete('webhooks', id) : rows.put('webhooks', id, later)));
  }

  const due = (await registry.list('webhooks')).filter(([, { dueMs }]) => dueMs <= Date.now()).map(([id]) => id);
  async function work(): Promise<void> {
    for (let id = due.shift(); id && !signal.aborted; id = due.shift()) await deliver(id);
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}
