import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { usageError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { proxyFor } from '../../core/proxy.ts';
import { proxyAgent } from '../http/proxy.ts';
import type { ModelOptions } from '../options.ts';
import type { CatalogueEntry } from './catalogue.ts';

const LOOKUP_TIMEOUT_MS = 10_000;
const MAX_REDIRECTS = 5;

/** A file on the hub, as the server describes it. */
export interface RemoteFile {
  url: URL;
  bytes: number;
  /** Changes whenever the contents do. */
  etag?: string;
  sha256?: string;
}

interface HubRequest {
  method: 'GET' | 'HEAD';
  headers?: Record<string, string>;
  env: Variables;
  signal: AbortSignal;
}

/** Asks for a file's size and checksum. Throws an error whose message is the reason, if it cannot be had. */
export async function lookUp(
  entry: Pick<CatalogueEntry, 'repository' | 'file' | 'bytes'>,
  { env = process.env, signal, idleTimeoutMs = LOOKUP_TIMEOUT_MS }: ModelOptions,
): Promise<RemoteFile> {
  const url = new URL(`${entry.repository}/resolve/main/${entry.file}`, hubEndpoint(env));
  const timeout = AbortSignal.timeout(Math.min(idleTimeoutMs, LOOKUP_TIMEOUT_MS));
  const request = { method: 'HEAD', env, signal: AbortSignal.any(signal ? [signal, timeout] : [timeout]) } as const;
  const { response, from } = await askHub(url, request).catch((error: unknown) => {
    signal?.throwIfAborted();
    throw timeout.aborted ? new Error(`${url.host} did not answer in time`) : error;
  });
  response.destroy();
  if (response.statusCode !== 200 && !describesLinkedFile(response)) throw refusal(from, response);

  const { headers } = response;
  const etag = (headers['x-linked-etag'] ?? headers.etag)?.toString().replace(/^W\/|"/g, '');
  // The hub's tag for a large file is its SHA-256. A storage server's tag can look the same and be another hash.
  const fromHub = describesLinkedFile(response) || from.origin === url.origin;
  return {
    url,
    bytes: Number(headers['x-linked-size'] ?? headers['content-length']) || entry.bytes,
    etag,
    sha256: fromHub ? etag?.match(/^[0-9a-f]{64}$/)?.[0] : undefined,
  };
}

function hubEndpoint(env: Variables): URL {
  const endpoint = `${(env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '')}/`;
  if (/^https?:\/\//.test(endpoint) && URL.canParse(endpoint)) return new URL(endpoint);
  throw usageError('HF_ENDPOINT must be an http or https address, such as https://huggingface.co.');
}

/** Sends a request and follows its redirects. `from` is the address that answered. */
export async function askHub(url: URL, request: HubRequest): Promise<{ response: IncomingMessage; from: URL }> {
  let from = url;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    // The token is for the hub alone, not for the storage servers that it redirects to.
    const response = await send(from, request, from.origin === url.origin ? request.env.HF_TOKEN : undefined);
    const { statusCode = 0, headers } = response;
    const answered = request.method === 'HEAD' && describesLinkedFile(response);
    if (answered || statusCode < 300 || statusCode > 399 || !headers.location) return { response, from };
    response.destroy();
    from = new URL(headers.location, from);
  }
  throw new Error(`${url.host} redirected more than ${MAX_REDIRECTS} times`);
}

export function refusal(from: URL, { statusCode }: IncomingMessage): Error {
  return new Error(`${from.host} answered ${statusCode} ${http.STATUS_CODES[statusCode ?? 0] ?? ''}`.trim());
}

/** The hub keeps large files elsewhere, and puts their size and checksum on the redirect. */
function describesLinkedFile({ statusCode = 0, headers }: IncomingMessage): boolean {
  return statusCode < 400 && headers['x-linked-size'] !== undefined;
}

async function send(url: URL, { method, headers, env, signal }: HubRequest, token?: string): Promise<IncomingMessage> {
  const proxy = proxyFor(url, env);
  const agent = proxy && (await proxyAgent(proxy, url, { signal }));
  const authorization = token?.trim() ? { authorization: `Bearer ${token.trim()}` } : {};
  return new Promise((resolve, reject) => {
    (url.protocol === 'https:' ? https : http)
      .request(url, {
        method,
        agent,
        signal,
        headers: { 'user-agent': 'pawl', 'accept-encoding': 'identity', ...authorization, ...headers },
      })
      .on('response', resolve)
      .on('error', (error: NodeJS.ErrnoException) => {
        reject(new Error(`${url.host} could not be reached (${error.code ?? error.message})`));
      })
      .end();
  });
}
