// Pawl's facts under the names of the GenAI conventions, and under `pawl.` where those have none.
import { basename } from 'node:path';
import type { Attributes } from '@opentelemetry/api';
import type { EventOf, Spend } from '../../core/events.ts';

const PROVIDER_NAMES: Record<string, string> = { google: 'gcp.gemini' };
const FINISH_REASONS = { finished: 'stop', cut_off: 'length', paused: 'paused', refused: 'content_filter' };

/** An id is `PROVIDER/NAME`, unless a program made the model. */
export function modelAttributes(id: string) {
  const [, provider = 'custom', name = id] = /^([^/]+)\/(.+)$/.exec(id) ?? [];
  // An embedded model's may be a path on the user's machine.
  const model = provider === 'local' ? basename(name) : name;
  return { 'gen_ai.provider.name': PROVIDER_NAMES[provider] ?? provider, 'gen_ai.request.model': model };
}

export function serverAttributes(baseUrl: string | undefined): Attributes {
  if (!baseUrl || !URL.canParse(baseUrl)) return {};
  const { hostname, port, protocol } = new URL(baseUrl);
  return { 'server.address': hostname, 'server.port': Number(port || (protocol === 'https:' ? 443 : 80)) };
}

export const spendAttributes = (spend: Spend | undefined): Attributes =>
  spend
    ? {
        'gen_ai.usage.input_tokens': spend.usage.input,
        'gen_ai.usage.output_tokens': spend.usage.output,
        'gen_ai.usage.cache_read.input_tokens': spend.usage.cacheRead,
        'gen_ai.usage.cache_creation.input_tokens': spend.usage.cacheWrite,
        'gen_ai.usage.reasoning.output_tokens': spend.usage.reasoning,
        'pawl.usage.estimated': spend.estimated,
        'pawl.cost_usd': spend.costUsd ?? undefined,
      }
    : {};

export const finishReason = ({ stop, message }: EventOf<'reply'>) =>
  stop === 'finished' && message.calls.length ? 'tool_call' : FINISH_REASONS[stop];
