// A page that Pawl would fetch itself. That is outside any sandbox or container, so it asks with or without one.
import { patternsOf, type Rule } from '../../core/rules.ts';
import { judge } from '../../environments/sandbox/network/policy.ts';
import { authorityOf, targetOf } from '../../environments/sandbox/network/target.ts';
import { beyondCap } from './access.ts';
import type { Finding } from './findings.ts';
import type { Permissions } from './permissions.ts';
import { consult, type Rulebook } from './rulebook.ts';

export function judgeUrl(permissions: Permissions, book: Rulebook, url: string): { finding: Finding; needs: Rule[] } {
  const target = targetOf(new URL(url));
  const unaided = judge({ allow: [], deny: [] }, target);
  const host = unaided.type === 'refused' ? unaided.grant : authorityOf(target);
  const [what, offer] = [`reaching ${host}`, [`net:${host}`]];
  const isDeniedBy = (pattern: string) => judge({ allow: [], deny: [pattern] }, target).type === 'denied';
  const isAllowedBy = (pattern: string) => judge({ allow: [pattern], deny: [] }, target).type === 'allowed';
  const ruled =
    beyondCap(permissions, authorityOf(target)) ?? consult(book, { kind: 'net', what, isDeniedBy, isAllowedBy, offer });
  return {
    finding: ruled ?? { type: 'ask', why: `The network settings do not allow ${what}`, rules: offer, isFirm: true },
    // A redirect may lead to any host that has been granted.
    needs: [...offer, ...patternsOf(book.granted, 'net').map((granted) => `net:${granted}`)],
  };
}
