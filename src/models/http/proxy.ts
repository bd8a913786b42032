import type { Agent, AgentOptions } from 'node:http';

/** The signal reaches connections to the proxy that are not yet a tunnel, which `destroy` does not know of. */
export async function proxyAgent(
  proxy: URL,
  url: URL,
  options: AgentOptions & { signal: AbortSignal },
): Promise<Agent> {
  return url.protocol === 'https:'
    ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options)
    : new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options);
}
