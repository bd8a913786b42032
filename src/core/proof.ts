// What is known of the work beyond the checks' exit codes, and how long that knowledge holds.
import type { RunEvent, Spend } from './events.ts';
import type { CheckResult } from './outcome.ts';

/** The files that a trial shows a check in place of the final ones. */
export const VARIANTS = ['start', 'original_tests', 'start_with_new_tests'] as const;
export type Variant = (typeof VARIANTS)[number];

export const FATES = ['passed', 'failed', 'unknown'] as const;
export type Fate = (typeof FATES)[number];

export interface Evidence {
  /** Existing tests that changed, and whatever runs them. `key` names this very change, for accepting it. */
  changedTests: { path: string; why: string; key: string; isAllowed: boolean }[];
  /** Of those that are not allowed. */
  diff: string;
  /** The checks with the originals in place, where the outcome depended on that. */
  withOriginals: Pick<CheckResult, 'command' | 'status' | 'exitCode' | 'ms' | 'output'>[];
  /** The originals show something that the final tests do not. */
  isContradicted: boolean;
  /** Why the originals could not be tried. */
  obstacle?: string;
  newTests: { path: string; names: string[]; before: Fate; after: Fate }[];
  /** For each failing check that could be tried on the starting code. */
  atStart: { command: string; status: CheckResult['status']; old: string[]; fresh: string[]; isAllOld: boolean }[];
  /** No file has changed since a failure last went back to the model. */
  isUnchanged: boolean;
}

export interface Review {
  /** The reviewer's own run. */
  runId: string;
  model: string;
  status: 'clean' | 'findings' | 'incomplete';
  /** The findings, or why there are none to be had. */
  text: string;
  spend: Spend;
}

export interface Proof {
  /** Both are about the files as they are now, and go when those change. */
  readonly evidence?: Evidence;
  readonly review?: Review;
  /** What has happened since each check ran: nothing, calls that changed no file, or what may have changed anything. */
  readonly since: Readonly<Record<string, 'nothing' | 'calls' | 'anything'>>;
  /** The checks whose results are for other files than those there now. */
  readonly outdated: readonly string[];
  /** The latest trials, by a hash of their command and files. */
  readonly trials: readonly { key: string; result: CheckResult }[];
  /** The user's answers, by what they were about. */
  readonly accepted: readonly string[];
  readonly declined: readonly string[];
  readonly hasChangedSinceTold: boolean;
  readonly isChecking: boolean;
  readonly snapshot?: string;
}

export const NO_PROOF: Proof = {
  since: {},
  outdated: [],
  trials: [],
  accepted: [],
  declined: [],
  hasChangedSinceTold: true,
  isChecking: false,
};

const KEPT_TRIALS = 24;

export function nextProof(proof: Proof, event: RunEvent): Proof {
  switch (event.type) {
    case 'check_started':
      return { ...proof, isChecking: true };
    case 'check_finished': {
      const { command } = event.result;
      const outdated = proof.outdated.filter((other) => other !== command);
      return { ...proof, outdated, isChecking: false, since: { ...proof.since, [command]: 'nothing' } };
    }
    case 'checkpoint':
      return afterLook(proof, event.id, Boolean(event.unheld?.length));
    case 'call_started':
      return event.effect === 'read' ? proof : aged(proof, 'calls');
    case 'run_resumed':
      return { ...aged(proof, 'calls'), isChecking: false };
    case 'user_message':
      // What the reviewer held the diff against has changed, and so may anything that no snapshot shows.
      return { ...aged(proof, 'anything'), trials: [], review: undefined, hasChangedSinceTold: true };
    case 'run_finished':
      return event.ending.outcome === 'needs_user' ? proof : { ...aged(proof, 'anything'), trials: [] };
    case 'run_forked':
      return { ...NO_PROOF, accepted: proof.accepted };
    case 'notice':
      return event.about === 'failed_check' ? { ...proof, hasChangedSinceTold: false } : proof;
    case 'extra_check_finished': {
      const { key, result } = event;
      return key ? { ...proof, trials: [...proof.trials, { key, result }].slice(-KEPT_TRIALS) } : proof;
    }
    case 'evidence':
      return { ...proof, evidence: event.evidence };
    case 'review':
      return { ...proof, review: event.review };
    case 'approval': {
      const { accepts } = event.question;
      if (!accepts || event.answer === 'unanswered') return proof;
      const list = event.answer === 'allowed' ? 'accepted' : 'declined';
      return { ...proof, [list]: [...proof[list], ...accepts] };
    }
    default:
      return proof;
  }
}

/** What checks write themselves is weighed by whoever runs them. */
function afterLook(proof: Proof, snapshot: string, hasUnheldChanges: boolean): Proof {
  if (proof.isChecking) return { ...proof, snapshot };
  if (snapshot === proof.snapshot) return hasUnheldChanges ? aged(proof, 'anything') : proof;
  const voided = { evidence: undefined, review: undefined, outdated: Object.keys(proof.since) };
  return { ...aged(proof, 'anything'), ...voided, snapshot, hasChangedSinceTold: true };
}

function aged(proof: Proof, by: 'calls' | 'anything'): Proof {
  const entries = Object.entries(proof.since);
  if (entries.every(([, since]) => since === by || since === 'anything')) return proof;
  return { ...proof, since: Object.fromEntries(entries.map(([name, was]) => [name, was === 'anything' ? was : by])) };
}
