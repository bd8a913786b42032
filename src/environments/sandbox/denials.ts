// The proxy knows what it refused. The kernel tells only the program, so those denials are read from its output,
// and each is checked against the walls and the host before it is believed.
import { basename, dirname, join, resolve } from 'node:path';
import { isWithin, type Rule, UNSANDBOXED } from '../../core/rules.ts';
import { resolved, statOf } from '../host-files.ts';
import { checkoutAround } from '../walls/git-paths.ts';
import { isBeyondGrants, type Layout, RUNTIME } from '../walls/layout.ts';
import { isReplaced, mayWrite } from '../walls/zones.ts';
import type { Site } from './instance.ts';
import type { Lease } from './network/leases.ts';
import { grantsFor, judge } from './network/policy.ts';

const MOST = { lines: 200, lineLength: 2000, rules: 12 };

const WRITE_FAULT = process.platform === 'darwin' ? /operation not permitted/i : /read-only file system/i;
const BUSY_FAULT = /resource busy/i;
const READ_FAULT = /no such file|permission denied|not permitted|connection refused|connect E[A-Z]+ \//i;
const FILE_FAULT = new RegExp([WRITE_FAULT, BUSY_FAULT, READ_FAULT].map(({ source }) => source).join('|'), 'i');
const REFUSED = /connection refused|ECONNREFUSED|(couldn't|could not|can't|failed to) connect/i;
const LOCAL_PORT = /(?:localhost|127\.0\.0\.1|::1)\b[^\d\n]{1,12}(\d{2,5})\b|(?:port[ =]|-p ?)(\d{2,5})\b/gi;
const UNRESOLVED = /(?:ssh: Could not resolve hostname|getaddrinfo \w+) ([\w-]+(?:\.[\w-]+)+)/g;
/** A test's title may quote any error. */
const PASSED_TEST = /^\s*(ok |✓|✔|√|# Subtest|(--- )?PASS)|\bPASSED\b|\.\.\. ok$/;
/** A grant for such a name would not fit the next try. */
const PASSING_NAME = /\.(tmp|lock)\b|^(sed|tmp)\w{6,}$/;

export interface Evidence {
  site: Site;
  layout: Layout;
  lease: Lease;
  argv: readonly string[];
  output: string;
}

export function findDenials(evidence: Evidence): Rule[] {
  const all = evidence.output.split('\n').map((line) => line.slice(0, MOST.lineLength));
  const lines = all.filter((line) => !PASSED_TEST.test(line));
  const faults = [...new Set(lines.filter((line) => FILE_FAULT.test(line)))].slice(0, MOST.lines);
  const rules = [...netDenials(evidence, lines), ...faults.flatMap((line) => fileDenials(line, evidence))];
  return [...new Set(rules)].slice(0, MOST.rules);
}

function netDenials({ site, lease, argv }: Evidence, lines: string[]): Rule[] {
  if (site.hostNetwork) return [];
  const { policy } = lease;
  const rules = [...lease.refused].flatMap((grant) => grantsFor(policy, grant)).map((grant) => `net:${grant}`);
  const refusals = lines.filter((line) => REFUSED.test(line));
  if (refusals.length > 0) {
    const named = [...[...refusals, argv.join(' ')].join('\n').matchAll(LOCAL_PORT)].map(([, a, b]) => Number(a ?? b));
    // Where nothing listens outside either, the sandbox is not the cause.
    for (const port of site.gateway.hostPorts().filter((port) => named.includes(port))) {
      if (judge(policy, { host: 'localhost', port }).type === 'refused') rules.push(`net:localhost:${port}`);
    }
  }
  // A program that looks a name up itself is not using the proxy. Node starts to once it has a grant; ssh never does.
  for (const [said, host = ''] of lines.join('\n').matchAll(UNRESOLVED)) {
    const verdict = judge(policy, { host, port: 443 });
    if (verdict.type === 'denied' || /\.(invalid|test|example)$/.test(host)) continue;
    if (said.startsWith('ssh')) rules.push(UNSANDBOXED);
    else if (verdict.type === 'refused') rules.push(`net:${verdict.grant}`);
  }
  return rules;
}

function fileDenials(line: string, { site, layout, argv }: Evidence): Rule[] {
  const { root, home } = site.boundary;
  const moved = /(?:^|[\s;&(])cd +["']?([^\s"';&|]+)/.exec(argv.join(' '))?.[1] ?? '.';
  const base = resolve(root, moved.replace(/^(~|\$HOME)/, home));
  // Git names a file from the top of its checkout, which may lie above the workspace.
  const isGits = /^(error|warning|fatal): (unable to|cannot) (create|unlink|rmdir)/.test(line);
  const from = (isGits && checkoutAround(base)) || base;
  // Of several paths, as in a copy, the target comes last.
  for (const name of namesIn(line).reverse()) {
    const written = resolve(from, name);
    // A relative name counts from a folder that is only guessed.
    if (!name.startsWith('/') && !statOf(dirname(written))) continue;
    const path = isReplaced(layout.zoneOf(written)) ? written : resolved(written);
    const zone = layout.zoneOf(path);
    if (zone.final) return [];
    if (isBeyondGrants(path)) continue;
    const onHost = statOf(path);
    if (onHost?.isSocket() && READ_FAULT.test(line) && (isReplaced(zone) || !mayWrite(zone))) {
      return [...(zone.access === 'hidden' && zone.path !== RUNTIME ? [`read:${path}`] : []), `write:${path}`];
    }
    const unseen =
      zone.access === 'hidden' || (isReplaced(zone) && !statOf(join(zone.source ?? '', path.slice(zone.path.length))));
    if (unseen && onHost && READ_FAULT.test(line)) return [`read:${path}`];
    if (zone.access === 'protected' && (WRITE_FAULT.test(line) || BUSY_FAULT.test(line))) return [UNSANDBOXED];
    if (zone.access === 'read-only' && WRITE_FAULT.test(line)) {
      if (site.boundary.mode === 'read-only' && isWithin(root, path)) return [];
      if (isGits && from !== base) return [`write:${from}`];
      if (layout.zoneOf(path.replace(/\.lock$/, '')).access === 'protected') return [UNSANDBOXED];
      return [`write:${!onHost && PASSING_NAME.test(basename(path)) ? dirname(path) : path}`];
    }
  }
  return [];
}

/** What may be a path: anything in quotes, or else the field before the fault, or else any word with a slash. */
function namesIn(line: string): string[] {
  const gits = /unable to create file (.+?): /.exec(line)?.[1];
  if (gits) return [gits];
  const quoted = [...line.matchAll(/(?<!\w)['"‘`]([^'"‘’`]+)['"’`]/g)].map(([, name = '']) => name);
  if (quoted.length > 0) return quoted;
  const field = /(?:^|: )([^:]+?)(?:: | \()(?:read-only|no such|permission|operation|device or|connect)/i.exec(
    line,
  )?.[1];
  const absolute = /(?:^| )(\/.*)/.exec(field ?? '')?.[1];
  if (absolute) return absolute.split(/ (?=\/)/);
  const words = (field ?? line.replace(/^\S+: /, '')).split(/\s+/).map((word) => word.replace(/[:,.]$/, ''));
  return field && words.length === 1 ? words : words.filter((word) => word.includes('/') && !word.includes('://'));
}
