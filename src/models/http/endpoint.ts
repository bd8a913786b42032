// One address of a provider: where requests go, and how its faults are named without giving away a secret.
import type { Variables } from '../../core/folders.ts';
import { parseJson } from '../../core/json.ts';
import type { Failure } from '../../core/model.ts';
import { proxyFor } from '../../core/proxy.ts';
import { classify, type Source } from '../failures.ts';
import { PROVIDERS } from '../providers.ts';
import type { Target } from '../target.ts';
import { redirected } from './faults.ts';
import type { Outcome } from './transport.ts';

export const JSON_HEADERS = { 'content-type': 'application/json', 'user-agent': 'pawl' };

/** A query in the base URL, such as a gateway's `api-version`, is kept. */
export function endpointOf(target: Target, pathAndQuery: string, env: Variables) {
  const [path, query] = pathAndQuery.split('?');
  const url = new URL(target.baseUrl);
  url.pathname = `${url.pathname.replace(/\/$/, '')}${path}`;
  url.search = [url.search.slice(1), query].filter(Boolean).join('&');
  const proxy = proxyFor(url, env);
  const { keyVariables } = PROVIDERS[target.provider];
  const source: Source = {
    id: target.id,
    address: `${url.origin}${url.pathname}${proxy ? ` through the proxy ${proxy.host}` : ''}`,
    keyVariable: keyVariables.find((name) => env[name]) ?? keyVariables[0],
    secrets: [target.apiKey ?? '', url.password, proxy?.password ?? ''],
  };
  return { url, proxy, source };
}

export function statusFailure({ status, headers, body }: Outcome & { type: 'status' }, source: Source): Failure {
  if (status < 400 && headers.location) return redirected(status, headers.location, source);
  return classify({ status, headers, body: parseJson(body) ?? body }, source);
}
