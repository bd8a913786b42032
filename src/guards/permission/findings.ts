import type { ApprovalMode, CallVerdict } from '../../core/guard.ts';
import type { Rule } from '../../core/rules.ts';

/** The answer on one side of a call: one part of a command, one host, one file. */
export type Finding = { type: 'pass'; by?: string } | Doubt | { type: 'refuse'; why: string };

export interface Doubt {
  type: 'ask';
  why: string;
  /** What would let it through again. Absent where no rule is narrow enough. */
  rules?: Rule[];
  /** `auto` refuses what is firm, and runs the rest. */
  isFirm?: boolean;
}

/** What a person would be asked about, and what it gets if it goes ahead. */
export interface Subject {
  action: string;
  detail: string;
  access: Rule[];
}

export const PASS: Finding = { type: 'pass' };
export const refuse = (why: string): Finding => ({ type: 'refuse', why });

const MAX_REASONS = 3;
const NOBODY_TO_ASK = 'Nobody can be asked under --approve auto. Do without it, or stop and say what you need.';
const distinct = <T>(items: T[]) => [...new Set(items)];

/** The strictest finding wins. */
export function settle(mode: ApprovalMode, findings: Finding[], { action, detail, access }: Subject): CallVerdict {
  const refusal = findings.find((finding) => finding.type === 'refuse');
  if (refusal) return refusal;

  const doubts = findings.filter((it): it is Doubt => it.type === 'ask' && (mode !== 'auto' || it.isFirm === true));
  if (doubts.length === 0) {
    const by = distinct(findings.flatMap((it) => (it.type === 'pass' && it.by) || [])).slice(0, MAX_REASONS);
    return { type: 'continue', clearance: { by: by.join(', ') || `mode ${mode}`, access: distinct(access) } };
  }
  const reasons = distinct(doubts.map((doubt) => doubt.why));
  const unlisted = reasons.length > MAX_REASONS ? [`And ${reasons.length - MAX_REASONS} more`] : [];
  const why = [...reasons.slice(0, MAX_REASONS), ...unlisted].join('. ');
  if (mode === 'auto') return { type: 'refuse', why: `Refused. ${why}. ${NOBODY_TO_ASK}` };

  const rules = doubts.every((doubt) => doubt.rules) ? distinct(doubts.flatMap((doubt) => doubt.rules ?? [])) : [];
  return { type: 'ask', question: { action, detail, why, rules }, access: distinct(access) };
}
