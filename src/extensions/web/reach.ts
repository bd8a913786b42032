// Which hosts the web tools may reach. They run in Pawl, outside any sandbox, so they apply its policy themselves.
import { coversHost, patternsOf, type Rule } from '../../core/rules.ts';
import { judge, type NetPolicy } from '../../environments/sandbox/network/policy.ts';
import { authorityOf, type Target, targetOf } from '../../environments/sandbox/network/target.ts';

/** Patterns of hosts. */
export interface Reach {
  allow: string[];
  ask: string[];
  deny: string[];
  /** From the machine's policy. */
  cap?: string[];
}

/** What holds for one request. `access` is what the call was cleared for. A grant answers an ask rule. */
export function policyFor({ allow, ask, deny, cap }: Reach, target: Target, access: readonly Rule[]): NetPolicy {
  const granted = patternsOf(access, 'net');
  const isCapped = cap && !cap.some((pattern) => coversHost(pattern, authorityOf(target)));
  const isQuestioned = judge({ allow: [], deny: ask }, target).type === 'denied';
  return { allow: isQuestioned ? granted : [...granted, ...allow], deny: isCapped ? ['*'] : deny };
}

/** Whether the settings alone let this address through, with nothing to ask or to refuse. */
export function isOpen(reach: Reach, url: URL): boolean {
  const target = targetOf(url);
  return judge(policyFor(reach, target, []), target).type === 'allowed';
}
