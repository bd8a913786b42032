// One small language for settings, grants and the model's requests: `KIND:PATTERN`. docs/permissions.md describes it.

/** Such as `net:pypi.org`, `write:/opt/out`, `read:/etc/app`, `run:git push *`, `tool:deploy` or `unsandboxed`. */
export type Rule = string;

export const RULE_KINDS = ['run', 'read', 'write', 'net', 'tool'] as const;
export type RuleKind = (typeof RULE_KINDS)[number];

/** The one rule with no pattern: a command runs with the user's own rights. */
export const UNSANDBOXED = 'unsandboxed';

export interface Rules {
  allow: Rule[];
  ask: Rule[];
  deny: Rule[];
}

/** Leave that a person gave. With no `until`, it lasts for the run. */
export interface Grant {
  rule: Rule;
  /** ISO 8601. */
  until?: string;
}

/** `off`, `on`, or the hosts that may be reached. */
export type Network = 'off' | 'on' | string[];

/** The same as patterns of hosts. */
export const hostsIn = (network: Network) => (network === 'on' ? ['*'] : network === 'off' ? [] : network);

export const SANDBOX_MODES = ['read-only', 'workspace', 'off'] as const;
export type SandboxMode = (typeof SANDBOX_MODES)[number];

/** The patterns of those rules that are of one kind. */
export function patternsOf(rules: readonly Rule[], kind: RuleKind): string[] {
  return rules.flatMap((rule) => (rule.startsWith(`${kind}:`) ? [rule.slice(kind.length + 1)] : []));
}

/** A name, `*.name`, an address or `*`, perhaps with a port. */
export const HOST_PATTERN = /^(\*|(?:\*\.)?[\w-]+(?:\.[\w-]+)*\.?|\[[\da-fA-F:.]+\])(?::(\d{1,5}))?$/;

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

function splitHost(text: string): { name: string; port: string | undefined } | undefined {
  const [, written, port] = HOST_PATTERN.exec(text) ?? [];
  const name = written?.toLowerCase().replace(/\.$/, '');
  return name === undefined ? undefined : { name: LOOPBACK.includes(name) ? 'localhost' : name, port };
}

/** Whether all that `host` stands for falls under `pattern`. A pattern with no port covers every port. */
export function coversHost(pattern: string, host: string): boolean {
  const [wide, narrow] = [splitHost(pattern), splitHost(host)];
  if (!wide || !narrow || (wide.port !== undefined && Number(wide.port) !== Number(narrow.port))) return false;
  return wide.name.startsWith('*') ? narrow.name.endsWith(wide.name.slice(1)) : wide.name === narrow.name;
}

/** Whether `path` is `folder` or lies under it. Both are absolute. */
export const isWithin = (folder: string, path: string) =>
  path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
