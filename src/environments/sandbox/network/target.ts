import { isIP } from 'node:net';

/** `host` is a name or an address, without brackets. */
export interface Target {
  host: string;
  port: number;
}

/** A URL's host name as a connection needs it. */
export const bare = (hostname: string) => hostname.replace(/^\[|\]$|\.$/g, '');

export const bracketed = (host: string) => (isIP(host) === 6 ? `[${host}]` : host);

export const authorityOf = ({ host, port }: Target) => `${bracketed(host)}:${port}`;

/** Where an http or https address connects to. */
export const targetOf = ({ hostname, port, protocol }: URL): Target => ({
  host: bare(hostname),
  port: Number(port || (protocol === 'https:' ? 443 : 80)),
});
