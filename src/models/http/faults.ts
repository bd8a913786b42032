// What to tell the user when the exchange itself went wrong, rather than the server saying no.
import { codeOf, messageOf } from '../../core/errors.ts';
import type { Failure } from '../../core/model.ts';
import { failure, quote, type Source } from '../failures.ts';
import type { Flaw } from './events.ts';

const NOBODY_THERE =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|EADDRNOTAVAIL|UND_ERR_CONNECT_TIMEOUT)$/;

export function unreachable(cause: string, source: Source): Failure {
  const advice = source.id.startsWith('ollama/')
    ? 'Start it with `ollama serve`, or set OLLAMA_HOST.'
    : 'Check the address, the network, and that the server is running.';
  return failure('unreachable', `Nothing answers at ${source.address ?? source.id} (${cause}). ${advice}`);
}

export function stalled(idleMs: number, source: Source): Failure {
  return failure('broken_reply', `${source.id} sent nothing for ${idleMs / 1000} s.`);
}

export function connectionFailure(error: unknown, phase: 'sending' | 'reading', source: Source): Failure {
  const code = codeOf(error) ?? '';
  const cause = quote(code || messageOf(error), source);
  const address = source.address ?? source.id;
  if (phase === 'reading') return failure('broken_reply', `The reply from ${source.id} broke off (${cause}).`);
  if (NOBODY_THERE.test(code)) return unreachable(cause, source);
  if (/CERT|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(code)) {
    const advice = 'If it comes from your own authority, set NODE_EXTRA_CA_CERTS.';
    return failure('rejected', `The certificate of ${address} is not trusted (${cause}). ${advice}`);
  }
  if (/^(EPROTO|ERR_SSL_WRONG_VERSION_NUMBER|HPE_.*)$/.test(code)) {
    return failure('rejected', `${address} speaks another protocol (${cause}). Check http or https, and the port.`);
  }
  return failure('transient', `The connection to ${address} was lost (${cause}).`);
}

export function redirected(status: number, location: string, source: Source): Failure {
  // Following it would hand the key to an address that the user never named.
  const destination = quote(location.replace(/\?.*/, ''), source);
  return failure('rejected', `${source.address} redirects (${status}) to ${destination}. Correct the base URL.`);
}

export function flawed(flaw: Flaw, source: Source): Failure {
  switch (flaw.type) {
    case 'too_large':
      return failure('broken_reply', `The reply from ${source.id} is larger than any real one, and was dropped.`);
    case 'garbled':
      return failure('broken_reply', `${source.id} sent something that is not a reply: ${quote(flaw.sample, source)}`);
    case 'web_page': {
      const title = /<title>([^<]+)/i.exec(flaw.sample)?.[1];
      const page = title ? `a web page ("${quote(title, source)}")` : 'a web page';
      const advice = "Check that the base URL ends in the API's version, as in /v1, and that no login is in the way.";
      return failure('rejected', `${source.address} answered with ${page}, not a model's reply. ${advice}`);
    }
  }
}
