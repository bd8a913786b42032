// Which connections may leave. Pure: the caller looks names up.
import { BlockList, isIP } from 'node:net';
import { coversHost } from '../../../core/rules.ts';
import { authorityOf, bracketed, type Target } from './target.ts';

export interface NetPolicy {
  allow: readonly string[];
  deny: readonly string[];
}

export type Verdict =
  | { type: 'allowed' }
  /** `grant` is the pattern that would allow it. */
  | { type: 'refused'; grant: string }
  | { type: 'denied' };

function ranges(...subnets: string[]): (address: string) => boolean {
  let list: BlockList | undefined;
  const family = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
  return (address) => {
    if (!isIP(address)) return false;
    if (!list) {
      list = new BlockList();
      for (const [base = '', bits] of subnets.map((subnet) => subnet.split('/')))
        list.addSubnet(base, Number(bits), family(base));
    }
    return list.check(address, family(address));
  };
}

const isLoopback = ranges('127.0.0.0/8', '0.0.0.0/8', '::/127');
/** With the metadata services that clouds keep outside the link-local range. */
const isLinkLocal = ranges('169.254.0.0/16', 'fe80::/10', 'fd00:ec2::/32', '100.100.100.200/32', '168.63.129.16/32');

export const isThisMachine = (host: string) => host === 'localhost' || isLoopback(host);

/** `own` lists the addresses of this machine's interfaces. They, loopback and link-local are only granted by name. */
export function judge({ allow, deny }: NetPolicy, target: Target, own: readonly string[] = []): Verdict {
  const local = isThisMachine(target.host);
  const forms = [authorityOf(target), ...(local ? [`localhost:${target.port}`] : [])];
  const covers = (pattern: string) => forms.some((form) => coversHost(pattern, form));
  if (deny.some(covers)) return { type: 'denied' };
  const guarded = isGuarded(target.host, own);
  if (allow.some((pattern) => covers(pattern) && !(guarded && pattern.startsWith('*')))) return { type: 'allowed' };
  const usualPort = !guarded && (target.port === 80 || target.port === 443);
  return { type: 'refused', grant: usualPort ? bracketed(target.host) : (forms.at(-1) ?? '') };
}

/** For an address that an allowed name turned out to have. */
export function judgeAddress(policy: NetPolicy, target: Target, own: readonly string[] = []): Verdict {
  const verdict = judge(policy, target, own);
  return verdict.type === 'refused' && !isGuarded(target.host, own) ? { type: 'allowed' } : verdict;
}

const isGuarded = (host: string, own: readonly string[]) =>
  isThisMachine(host) ||
  isLinkLocal(host) ||
  ranges(...own.map((address) => `${address}/${isIP(address) === 6 ? 128 : 32}`))(host);

/** One install needs all the hosts of its family. */
const FAMILIES = [
  ['pypi.org', 'files.pythonhosted.org'],
  ['index.crates.io', 'static.crates.io', 'crates.io'],
  ['proxy.golang.org', 'sum.golang.org'],
  ['registry.npmjs.org', 'registry.yarnpkg.com'],
  ['repo.maven.apache.org', 'repo1.maven.org'],
];

/** Tools call these unasked, and carry on without them. */
const INCIDENTAL = /^(telemetry|analytics|checkpoint|metrics)[.-]|\.(sentry\.io|scarf\.sh|posthog\.com|segment\.io)$/;

/** The patterns to ask for, after a refusal. */
export function grantsFor(policy: NetPolicy, refused: string): string[] {
  if (INCIDENTAL.test(refused)) return [];
  const family = FAMILIES.find((hosts) => hosts.includes(refused)) ?? [];
  return [
    refused,
    ...family.filter((host) => host !== refused && judge(policy, { host, port: 443 }).type === 'refused'),
  ];
}
