// Wiring: web_fetch and web_search.

import { text } from '../../core/messages.ts';
import { hostsIn, patternsOf } from '../../core/rules.ts';
import type { Effect, Tool, ToolContext, ToolResult } from '../../core/tool.ts';
import type { Engine } from '../../extensions/web/engines.ts';
import type { Answer, Fetching } from '../../extensions/web/fetch-page.ts';
import type { Reach } from '../../extensions/web/reach.ts';
import { webFetchTool } from '../../tools/web-fetch.ts';
import { webSearchTool } from '../../tools/web-search.ts';
import { hasPerson } from '../events/listeners.ts';
import { hostCapOf } from '../settings/policy.ts';
import type { Setup } from '../setup.ts';
import type { OpenExtension, Surroundings } from './surroundings.ts';

const loadAddress = () => import('../../extensions/web/address.ts');

export const openWeb: OpenExtension = async (surroundings) => {
  const { setup } = surroundings;
  const { webSearch } = setup.settings;
  const reach = reachOf(setup);
  const tools = canFetch(surroundings, reach) ? [fetchTool(surroundings, reach)] : [];
  if (!webSearch) return tools.length ? { tools } : undefined;

  const engine = (await import('../../extensions/web/engines.ts')).engineFor(webSearch, setup.env);
  if ('problem' in engine) return { tools, warnings: [`web_search is not offered: ${engine.problem}.`] };
  if (reach.cap?.length === 0)
    return { warnings: ["web_search is not offered: this machine's policy allows no host."] };
  return { tools: [...tools, searchTool(surroundings, reach, engine)] };
};

function reachOf({ settings: { network, permissions = {} }, policies }: Setup): Reach {
  const hostsOf = (kind: 'allow' | 'ask' | 'deny') => patternsOf(permissions[kind] ?? [], 'net');
  return {
    allow: [...hostsIn(network), ...hostsOf('allow')],
    ask: hostsOf('ask'),
    deny: hostsOf('deny'),
    cap: hostCapOf(policies),
  };
}

function canFetch({ setup, trail }: Surroundings, { allow, cap }: Reach): boolean {
  if (cap?.length === 0) return false;
  if (allow.length > 0 || setup.settings.offeredTools?.includes('web_fetch')) return true;
  // Who is there to ask may change during a run. Its tools must not, or the cache is lost.
  return trail.terms?.tools.some(({ name }) => name === 'web_fetch') ?? hasPerson(setup);
}

/** The permissions know `--network` only as a sandbox's walls, so they are given just the addresses that it leaves in doubt. */
async function reaching(url: URL, reach: Reach): Promise<Effect> {
  const { isOpen } = await import('../../extensions/web/reach.ts');
  return isOpen(reach, url) ? { type: 'read' } : { type: 'read', url: url.href };
}

function fetchingFor({ setup, outputFolder }: Surroundings, reach: Reach, context: ToolContext): Fetching {
  const { access, signal, maxChars, redactor } = context;
  return { reach, access, signal, maxChars, env: setup.env, folder: outputFolder, redact: redactor.text };
}

const asResult = (answer: Answer): ToolResult => ({ content: [text(answer.text)], isError: answer.isError });

function fetchTool(surroundings: Surroundings, reach: Reach): Tool {
  const addressIn = async (url: string) => (await loadAddress()).addressIn(url, surroundings.redaction);
  return webFetchTool({
    effectOf: async (url) => reaching(await addressIn(url), reach),
    async fetch(url, page, context) {
      const { fetchPage } = await import('../../extensions/web/fetch-page.ts');
      return asResult(await fetchPage(await addressIn(url), page, fetchingFor(surroundings, reach, context)));
    },
  });
}

/** To name an engine is to allow queries to it, and nothing else. What denies, asks or caps still holds. */
function searchTool(surroundings: Surroundings, standing: Reach, engine: Engine): Tool {
  const { hostname, port, protocol } = engine.url;
  const reach = {
    ...standing,
    allow: [...standing.allow, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`],
  };
  return webSearchTool({
    async effectOf(query) {
      (await loadAddress()).refuseSecrets(query, surroundings.redaction);
      return reaching(new URL(`?${new URLSearchParams({ q: query })}`, engine.url), reach);
    },
    async search(query, context) {
      const { search } = await import('../../extensions/web/search.ts');
      return asResult(await search(engine, query, fetchingFor(surroundings, reach, context)));
    },
  });
}
