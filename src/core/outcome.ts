import type { Rule } from './rules.ts';

export const EXIT_CODES = {
  verified: 0,
  unverified: 0,
  failed: 1,
  stuck: 3,
  over_budget: 4,
  needs_user: 5,
  error: 6,
  cancelled: 130,
} as const;

/** No run began, so there is no outcome. */
export const BAD_USAGE = 2;

export type Outcome = keyof typeof EXIT_CODES;

/** Why a run ended. */
export interface Ending {
  outcome: Outcome;
  /** For programs: a stable code, such as `checks_failed`. */
  reason: string;
  /** For people: what happened. How to go on differs between the apps, so each adds that. */
  message: string;
}

/** Thrown through a tool or a workflow: the run ends here, and a resume takes up the same call or operation. */
export class Halt extends Error {
  override name = 'Halt';
  readonly ending: Ending;

  constructor(ending: Ending) {
    super(ending.message);
    this.ending = ending;
  }
}

/** Whether the work came to its end, as opposed to being cut short. */
export const isVerdict = ({ outcome }: Pick<Ending, 'outcome'>) =>
  ['verified', 'unverified', 'failed'].includes(outcome);

export const isSuccess = ({ outcome }: Pick<Ending, 'outcome'>) => EXIT_CODES[outcome] === 0;

export const CANCELLED: Ending = { outcome: 'cancelled', reason: 'interrupted', message: 'Interrupted.' };

/** As the reason of an abort, this ends the run in place of `CANCELLED`. */
export const CHECK_SKIPPED: Ending = {
  outcome: 'unverified',
  reason: 'check_skipped',
  message: 'Nothing vouches for this work: you skipped a check.',
};

export const CHECK_SOURCES = ['given', 'settings', 'project', 'detected', 'agent', 'workflow'] as const;

/** A command that must pass for the work to count as done. */
export interface Check {
  command: string;
  /** `given`: by a flag or an option. `settings`: the user's own file. `project`: the project's file. `workflow`: a workflow's, or its planner's. */
  source: (typeof CHECK_SOURCES)[number];
}

export const commandsOf = (checks: readonly Pick<Check, 'command'>[]) =>
  checks.map(({ command }) => `\`${command}\``).join(', ');

export interface CheckResult extends Check {
  status: 'passed' | 'failed' | 'timed_out' | 'not_run';
  exitCode: number | null;
  ms: number;
  output: string;
  /** What the sandbox refused a check that did not pass. */
  denials?: Rule[];
  /** The snapshot that it ran on. */
  snapshot?: string;
  report?: TestReport;
}

/** The tests that a check's output names. */
export interface TestReport {
  failed: string[];
  passed: string[];
  /** From the runner's summary. */
  passedCount?: number;
  /** `failed` is known to name every failure: it agrees with the runner's own count, and the runner did not stop early. */
  isComplete: boolean;
  /** Stands for an output so long that the model may see only part of it. `null` for a flood, which was not all read. */
  digest?: string | null;
}

/** The shell's codes for a program that cannot be run, and for one that is not there. */
export const couldNotStart = ({ exitCode }: Pick<CheckResult, 'exitCode'>) => exitCode === 126 || exitCode === 127;

export interface Limits {
  maxSteps: number;
  maxCostUsd: number;
  /** Input plus output, over all requests. Null is no limit. */
  maxTokens: number | null;
  maxTimeMs: number;
  maxFixes: number;
}

/** By its name: a file in which a check tells of its results, and which no test reads. */
export const looksLikeReport = (path: string) =>
  /\.(log|tap|lcov|tsbuildinfo)$|(^|[/._-])(reports?|coverage|results?|junit)([/._-].*)?\.(json|xml|html|txt|info|out)$/i.test(
    path,
  );
