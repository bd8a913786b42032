// What is known of the work beyond the checks' exit codes, and how long that knowledge holds.
import type { RunEvent, Spend } from './events.ts';
import type { CheckResult } from './outcome.ts';

/** The files that a trial shows a check in place of the final ones. */
export const VARIANTS = ['start', 'original_tests', 'start_with_new_tests'] as const;
export type Variant = (typeof VARIANTS)[number];

export const FATES = ['passed', 'failed', 'unknown'] as const;
export type Fate = (typeof FATES)[number];

/** Of tests, in one list. */
export const MAX_NAMES = 50;

export interface Evidence {
  /** Existing tests that changed, and whatever runs them. `key` names this very change, for accepting it. */
  changedTests: { path: string; why: string; key: string; isAllowed: boolean }[];
  /** Of those that are not allowed. */
  diff: string;
  /** The checks with the originals in place, where the outcome depended on that. */
  withOriginals: Pick<CheckResult, 'command' | 'status' | 'exitCode' | 'ms' | 'output'>[];
  /** What the originals show that the final tests do not. */
  contradiction?: string;
  /** Why the originals could not be tried. */
  obstacle?: string;
  newTests: { path: string; names: string[]; before: Fate; after: Fate }[];
  /** The files of tests that the agent added, and removed once they had failed. */
  droppedTests: string[];
  /** For each failing check that could be tried on the starting code. */
  atStart: { command: string; status: CheckResult['status']; old: string[]; fresh: string[]; isAllOld: boolean }[];
  /** The model has let the files be since a failure last went back to it. */
  isUnchanged: boolean;
  /** The model has shown code in its answer, and changed no file. */
  isOnlyShown?: true;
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

/** A moment in a run's history: a checkpoint's position, after so many forks. */
export interface Mark {
  forks: number;
  position: number;
}

export interface Proof {
  readonly now: Mark;
  /** When the user last spoke. */
  readonly turnAt?: Mark;
  /** When the user last spoke after work that had stood its checks. What was there then is the start from there on. */
  readonly settledAt?: Mark;
  /** What that work had shown, for the receipt. */
  readonly settled: Pick<Evidence, 'newTests' | 'changedTests'>;
  readonly hasStood: boolean;
  /** In this turn. */
  readonly failedNewTests: Evidence['newTests'];
  /** Both are about the files as they are now, and go when those change. */
  readonly evidence?: Evidence;
  readonly review?: Review;
  /** Outlasts the user's edits between two turns. */
  readonly lastEvidence?: Evidence;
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
  now: { forks: 0, position: 0 },
  settled: { newTests: [], changedTests: [] },
  hasStood: false,
  failedNewTests: [],
  since: {},
  outdated: [],
  trials: [],
  accepted: [],
  declined: [],
  hasChangedSinceTold: true,
  isChecking: false,
};

const KEPT_TRIALS = 24;
/** Endings that say nothing of the evidence, which may be that of a failure. */
const UNCHECKED = ['check_skipped', 'no_changes'];

export function nextProof(proof: Proof, event: RunEvent): Proof {
  switch (event.type) {
    case 'check_started':
      return { ...proof, isChecking: true };
    case 'check_finished': {
      const { command, snapshot } = event.result;
      const outdated = proof.outdated.filter((other) => other !== command);
      const next: Proof = { ...proof, outdated, isChecking: false, since: { ...proof.since, [command]: 'nothing' } };
      // No check has seen what this one wrote.
      return snapshot === proof.snapshot ? next : aged(next, 'anything');
    }
    case 'checkpoint': {
      const isChecking = proof.isChecking && !event.isCatchUp;
      const now = { ...proof.now, position: event.position };
      return afterLook({ ...proof, isChecking, now }, event.id, Boolean(event.unheld?.length));
    }
    case 'call_started':
      return event.effect === 'read' ? proof : aged(proof, 'calls');
    case 'run_resumed':
      return { ...aged(proof, 'calls'), isChecking: false };
    case 'user_message':
      return event.isSteering ? { ...proof, review: undefined, hasChangedSinceTold: true } : newTurn(proof);
    case 'run_finished': {
      const { outcome, reason } = event.ending;
      const wasChecked = proof.evidence !== undefined && !UNCHECKED.includes(reason);
      const hasStood = wasChecked && (outcome === 'verified' || outcome === 'unverified');
      return outcome === 'needs_user' ? { ...proof, hasStood } : { ...aged(proof, 'anything'), trials: [], hasStood };
    }
    case 'run_forked': {
      const { accepted, turnAt, settledAt, settled, now } = proof;
      return { ...NO_PROOF, accepted, turnAt, settledAt, settled, now: { forks: now.forks + 1, position: 0 } };
    }
    case 'reply':
      return proof.hasStood ? { ...proof, hasStood: false } : proof;
    case 'notice':
      return event.about === 'failed_check' ? { ...proof, hasChangedSinceTold: false } : proof;
    case 'extra_check_finished': {
      const { key, result } = event;
      return key ? { ...proof, trials: [...proof.trials, { key, result }].slice(-KEPT_TRIALS) } : proof;
    }
    case 'evidence': {
      const { evidence } = event;
      const failed = evidence.newTests.filter(({ after }) => after === 'failed');
      return { ...proof, evidence, lastEvidence: evidence, failedNewTests: [...proof.failedNewTests, ...failed] };
    }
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

/** What the reviewer held the diff against has changed, and so may anything that no snapshot shows. */
function newTurn(proof: Proof): Proof {
  const { now, settled, lastEvidence, accepted } = proof;
  const voided = { trials: [], evidence: undefined, lastEvidence: undefined, review: undefined, failedNewTests: [] };
  const next = { ...aged(proof, 'anything'), ...voided, turnAt: now, hasStood: false, hasChangedSinceTold: true };
  if (!proof.hasStood || !lastEvidence) return next;
  const changed = lastEvidence.changedTests.map((it) => ({
    ...it,
    isAllowed: it.isAllowed || accepted.includes(it.key),
  }));
  const newTests = [...settled.newTests, ...lastEvidence.newTests];
  return { ...next, settledAt: now, settled: { newTests, changedTests: [...settled.changedTests, ...changed] } };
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
