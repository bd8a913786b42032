import { usageError } from './errors.ts';
import type { Variables } from './folders.ts';

/** The proxy that `env` names for this address, if any. This machine's own servers are always reached directly. */
export function proxyFor(url: URL, env: Variables): URL | undefined {
  const read = (name: string) => (env[name.toLowerCase()] || env[name])?.trim();
  const variable = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const value = read(variable);
  if (!value || /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname)) return undefined;
  if ((read('NO_PROXY') ?? '').split(/[\s,]+/).some((entry) => exempts(entry.toLowerCase(), url))) return undefined;

  const address = value.includes('://') ? value : `http://${value}`;
  if (!/^https?:/i.test(address) || !URL.canParse(address)) {
    // The value may hold a password, so it is not shown.
    throw usageError(`${variable} is not an http or https address. Write it as in http://proxy.example:3128.`);
  }
  return new URL(address);
}

/** As in curl, a name also covers its subdomains. */
function exempts(entry: string, url: URL): boolean {
  if (entry === '*') return true;
  const [, host, port] = /^(?:\*?\.)?(.+?)(?::(\d+))?$/.exec(entry) ?? [];
  if (!host || (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80')))) return false;
  return url.hostname === host || url.hostname.endsWith(`.${host}`);
}
