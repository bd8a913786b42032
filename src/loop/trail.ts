// What a stored run left half done, and the other facts that only whoever takes it up again needs.
import type { EventOf, Recorded, Terms } from '../core/events.ts';
import type { Question } from '../core/guard.ts';
import type { Ending } from '../core/outcome.ts';
import { mayChange } from '../core/tool.ts';

export interface Trail {
  start?: EventOf<'run_started'>;
  /** The latest. */
  terms?: Terms;
  /** The runs that this one was forked from. */
  ancestors: string[];
  forkedAt?: number;
  /** Absent after a crash. */
  ending?: Ending;
  /** The question that nobody answered. */
  question?: Question;
  /** The call that may have changed something and has no result, and the write that it had begun. */
  openCall?: EventOf<'call_started'>;
  openWrite?: EventOf<'write_started'>;
  openUndo?: EventOf<'undo_started'>;
  /** The snapshot that `openCall` started from, and the latest. */
  beforeOpenCall?: string;
  lastSnapshot?: string;
  /** A call of the last reply was refused or passed over, so those after it must not run. */
  isReplyAbandoned: boolean;
  /** Lines were lost since the last reply, so any of its calls may have begun. */
  hasGap: boolean;
  damagedLines: number[];
  /** A command, check or job may have changed files since the last look. */
  mayHaveChangedFiles: boolean;
  /** The workers that write, at every depth, and the steps of a user's workflow, that have not finished. */
  openWorkers: Map<string, EventOf<'worker_started'>>;
  openSteps: Set<string>;
  openMerge?: EventOf<'merge_started'>;
  isStrategy?: boolean;
  hadWorkers?: boolean;
  /** They stayed with the run that this one came from, and the model was not told yet. */
  hasLostWorkers?: boolean;
  /** The number of the newest job, and whether the last process had any. */
  lastJob: number;
  hadJobs: boolean;
  /** The hash of each file as the model last knew it, and whether it has heard of a change since. */
  seen: Map<string, { hash: string; isReported: boolean }>;
  /** Those that the interpreter of `run_code` last held. */
  variables?: string[];
  /** Whether a call has named the temp folder since that was last emptied. */
  usedTemp?: boolean;
  keptTemp?: boolean;
  /** Where the model was not told yet. */
  isNewFork: boolean;
  wasUndone: boolean;
  /** The last that the model heard of its budget is that it is running out. */
  isWrappingUp?: boolean;
  /** Working time since the user last spoke. */
  spentMs: number;
  lastEventMs?: number;
}

const TEMP = /\/tmp\b|TMPDIR|mktemp/;

export const newTrail = (): Trail => ({
  ancestors: [],
  isReplyAbandoned: false,
  hasGap: false,
  damagedLines: [],
  mayHaveChangedFiles: false,
  openWorkers: new Map(),
  openSteps: new Set(),
  lastJob: 0,
  hadJobs: false,
  seen: new Map(),
  isNewFork: false,
  wasUndone: false,
  spentMs: 0,
});

export function noteDamage(trail: Trail, line: number): void {
  trail.damagedLines.push(line);
  trail.hasGap = true;
}

export function follow(trail: Trail, event: Recorded): void {
  countTime(trail, event);
  switch (event.type) {
    case 'run_started':
      trail.start = trail.terms = event;
      break;
    case 'run_resumed':
      trail.isWrappingUp &&= JSON.stringify(event.limits) === JSON.stringify(trail.terms?.limits);
      if (event.code?.interpreter !== trail.terms?.code?.interpreter) trail.variables = undefined;
      trail.terms = event;
      trail.usedTemp &&= trail.keptTemp;
      trail.ending = trail.keptTemp = undefined;
      closeWriters(trail);
      trail.hasLostWorkers = false;
      trail.hadJobs = trail.isNewFork = trail.wasUndone = trail.mayHaveChangedFiles = false;
      break;
    case 'run_forked':
      trail.ancestors.push(event.from);
      trail.forkedAt = event.step;
      // A write that was cut off cannot be settled by its hash: that file is in the other workspace.
      trail.openCall &&= { ...trail.openCall, effect: 'other' };
      trail.beforeOpenCall = trail.openWrite = undefined;
      trail.isNewFork = true;
      loseWorkers(trail);
      trail.mayHaveChangedFiles = false;
      break;
    case 'run_branched':
      trail.ancestors.push(event.from);
      trail.keptTemp = false;
      loseWorkers(trail);
      break;
    case 'user_message':
      trail.isWrappingUp = false;
      break;
    case 'request':
    case 'reply':
      trail.usedTemp ||= event.type === 'reply' && event.message.calls.some((call) => TEMP.test(call.arguments));
      trail.question = trail.openCall = trail.openWrite = undefined;
      trail.isReplyAbandoned = trail.hasGap = false;
      break;
    case 'notice':
      trail.isWrappingUp ||= event.about === 'wrap_up';
      for (const name of event.staleFiles ?? []) {
        const seen = trail.seen.get(name);
        if (seen) seen.isReported = true;
      }
      break;
    case 'approval':
      trail.question = event.answer === 'unanswered' ? event.question : undefined;
      break;
    case 'call_started':
      trail.question = undefined;
      if (!mayChange(event.effect)) break;
      trail.openCall = event;
      trail.beforeOpenCall = trail.lastSnapshot;
      trail.openWrite = undefined;
      trail.mayHaveChangedFiles = true;
      break;
    case 'write_started':
      trail.openWrite = event;
      break;
    case 'call_finished':
      if (trail.openCall?.callId === event.callId) trail.openCall = trail.openWrite = undefined;
      trail.variables = event.variables ?? trail.variables;
      if (event.saw) trail.seen.set(event.saw.path, { hash: event.saw.sha256, isReported: false });
      trail.isReplyAbandoned ||= event.status === 'denied' || event.status === 'skipped' || event.isUnknown === true;
      // Otherwise it is the result of a read that was under way when a later call asked.
      if (trail.isReplyAbandoned) trail.question = undefined;
      trail.lastJob = event.job ?? trail.lastJob;
      trail.hadJobs ||= event.job !== undefined;
      trail.mayHaveChangedFiles = trail.hadJobs;
      break;
    case 'check_started':
      trail.question = undefined;
      trail.mayHaveChangedFiles = true;
      break;
    case 'check_finished':
      trail.mayHaveChangedFiles = false;
      break;
    case 'extra_check_started':
    case 'extra_check_finished':
      // A trial runs beside the workspace.
      if (event.purpose !== 'after_edit') break;
      trail.mayHaveChangedFiles = event.type === 'extra_check_started' || trail.hadJobs;
      break;
    case 'workflow_started':
      trail.isStrategy = event.isStrategy;
      break;
    case 'flow_started':
      if (event.op === 'step' && !trail.isStrategy) trail.openSteps.add(event.key);
      break;
    case 'flow_finished':
      trail.openSteps.delete(event.key);
      break;
    case 'worker_started':
      trail.hadWorkers = true;
      if (event.place !== 'read-only') trail.openWorkers.set(event.runId, event);
      break;
    case 'merge_started':
      trail.openMerge = event;
      break;
    case 'worker_finished':
      trail.openWorkers.delete(event.runId);
      if (trail.openMerge?.runId === event.runId) trail.openMerge = undefined;
      break;
    case 'undo_started':
      trail.openUndo = event;
      trail.wasUndone = true;
      break;
    case 'checkpoint':
      trail.lastSnapshot = event.id;
      trail.openUndo = trail.openMerge = undefined;
      if (event.isCatchUp) trail.mayHaveChangedFiles = false;
      if (event.isCatchUp) closeWriters(trail);
      break;
    case 'run_finished':
      trail.ending = event.ending;
      if (event.ending.reason !== 'environment_failed') closeWriters(trail);
      trail.keptTemp = event.keptTemp ?? event.ending.outcome === 'needs_user';
      // A full disk can end a run between a command and the look that follows it.
      trail.mayHaveChangedFiles &&= event.ending.outcome === 'error';
      break;
  }
}

function closeWriters(trail: Trail): void {
  trail.openWorkers.clear();
  trail.openSteps.clear();
  trail.openMerge = undefined;
}

function loseWorkers(trail: Trail): void {
  closeWriters(trail);
  trail.hasLostWorkers ||= trail.hadWorkers;
  trail.hadWorkers = false;
}

/** Whether the run, or a part of it, may have changed files that are in no snapshot yet. */
export const mayBeBehind = (trail: Trail) =>
  trail.mayHaveChangedFiles || trail.openWorkers.size > 0 || trail.openSteps.size > 0;

/** The time from each event to the next, but for the gaps between processes and the waits for a person or the store. */
function countTime(trail: Trail, event: Recorded): void {
  const at = Date.parse(event.at);
  const opens = event.type === 'run_started' || event.type === 'run_resumed';
  const waited = (event.type === 'approval' ? (event.waitedMs ?? 0) : 0) + (event.stalledMs ?? 0);
  const isOver = !opens && (trail.lastEventMs === undefined || (event.type === 'checkpoint' && event.isCatchUp));
  if (!opens && !isOver) trail.spentMs += Math.max(0, at - (trail.lastEventMs ?? at) - waited) || 0;
  if (event.type === 'run_resumed') trail.spentMs += event.cutOffMs ?? 0;
  if (event.type === 'user_message' || event.type === 'run_forked') trail.spentMs = 0;
  trail.lastEventMs = isOver || event.type === 'run_finished' ? undefined : at;
}
