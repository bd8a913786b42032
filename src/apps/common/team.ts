// The tree of a run's workflow operations and workers, as a fold over their events. Each app draws it in its own way.

import type { TeamEvent } from '../../agent/events/team-events.ts';
import { isObject, type Json } from '../../core/json.ts';
import { isSuccess } from '../../core/outcome.ts';
import { type Doing, nameUnder } from '../../core/tree.ts';

type Of<Type extends TeamEvent['type']> = Extract<TeamEvent, { type: Type }>;

/** A step of the workflow, or a worker. A workflow's agent is one from the time that it waits for a slot. */
export interface Member {
  /** The operation's key, or else the worker's run. */
  id: string;
  parent?: string;
  isStep: boolean;
  /** Its whole path. */
  name: string;
  title: string;
  since: number;
  /** The `delegate` call of the top run that it works for. */
  callId?: string;
  /** As last heard. */
  worker?: Of<'worker_started' | 'worker_progress' | 'worker_finished'>;
  doing?: Doing;
  /** Operations have begun inside it. */
  hasParts?: true;
  /** The error that came from one of those. */
  toldError?: string;
}

/** Of the plan strategy. `key` is that of its agent. */
export interface Subtask {
  key: string;
  id: string;
  task: string;
  after: string[];
  status: 'pending' | 'in_progress' | 'done' | 'failed';
}

export interface Team {
  /** Those that have begun and not ended, oldest first. */
  open: readonly Member[];
  subtasks: readonly Subtask[];
  isStrategy: boolean;
}

export const NO_TEAM: Team = { open: [], subtasks: [], isStrategy: false };

export type News =
  | { type: 'began' | 'changed'; member: Member }
  | { type: 'did'; member: Member; doing: Doing }
  | { type: 'ended'; member: Member; failure?: string }
  | { type: 'planned' }
  | { type: 'answered'; text: string };

export const isOfTeam = (event: { type: string }): event is TeamEvent => /^(workflow|flow|worker)_/.test(event.type);

/** `now` is in milliseconds, on any clock. */
export function followTeam(team: Team, event: TeamEvent, now: number): [Team, News?] {
  const find = (test: (member: Member) => boolean) => team.open.find(test);
  const known = 'run_id' in event ? find(({ worker }) => worker?.run_id === event.run_id) : undefined;
  switch (event.type) {
    case 'workflow_started':
      return [{ ...(event.isResumed ? team : NO_TEAM), isStrategy: event.isStrategy }];
    case 'workflow_answered':
      return [team, { type: 'answered', text: event.text }];
    case 'flow_started':
      return beginOperation(team, event, now);
    case 'flow_finished': {
      const member = find(({ id }) => id === event.key);
      return member ? endOperation(team, member, event) : [team];
    }
    case 'worker_started': {
      const parent = find(({ worker }) => worker?.run_id === event.parent);
      const waited = known ?? find(({ id }) => id === event.key);
      const member = waited ?? {
        ...{ id: event.run_id, parent: parent?.id, isStep: false, callId: parent ? undefined : event.call_id },
        ...{ name: nameUnder(parent?.name, event.name), title: event.task, since: now },
      };
      const working = { ...member, worker: event, since: known?.since ?? now };
      return [
        marked(put(team, working), member, 'in_progress'),
        { type: known ? 'changed' : 'began', member: working },
      ];
    }
    case 'worker_progress': {
      const member = known && { ...known, worker: event };
      return member ? [put(team, member), { type: 'changed', member }] : [team];
    }
    case 'worker_activity': {
      const member = known && { ...known, doing: event.doing };
      return member ? [put(team, member), { type: 'did', member, doing: event.doing }] : [team];
    }
    case 'worker_finished': {
      // It goes on at once, under the new settings.
      if (!known || event.reason === 'settings_changed') return [team];
      const member = { ...known, worker: event, doing: undefined };
      // The operation has the last word: an answer may yet fail to fit its schema.
      if (member.id !== event.run_id && !event.is_paused) return [put(team, member)];
      const isFailure = !event.is_paused && !(event.outcome && isSuccess({ outcome: event.outcome }));
      const failure = isFailure ? event.message : undefined;
      return [marked(without(team, member), member, 'pending'), { type: 'ended', member, failure }];
    }
  }
}

function beginOperation(team: Team, { key, parent, op, title }: Of<'flow_started'>, now: number): [Team, News?] {
  const around = team.open.find(({ id }) => id === parent);
  const next = around ? put(team, { ...around, hasParts: true }) : team;
  // Checks and questions have events of their own.
  if (op === 'check' || op === 'ask' || team.open.some(({ id }) => id === key)) return [next];
  // A strategy's keys say more than the start of its prompts.
  const words = team.subtasks.find((it) => it.key === key)?.task ?? (team.isStrategy ? '' : title);
  const member = { id: key, parent, isStep: op === 'step', name: key, title: words, since: now };
  return [put(next, member), member.isStep ? { type: 'began', member } : undefined];
}

function endOperation(team: Team, member: Member, { key, error, result }: Of<'flow_finished'>): [Team, News?] {
  const hasFailed = member.worker?.role !== 'llm' && !member.isStep && isObject(result) && result.ok === false;
  const failure = error ?? (hasFailed ? String(result.message) : undefined);
  const around = error === undefined ? undefined : team.open.find(({ id }) => id === member.parent);
  const told = around ? put(team, { ...around, toldError: error }) : team;
  const next = marked(without(told, member), member, failure === undefined ? 'done' : 'failed');
  const subtasks = subtasksIn(key, result);
  if (subtasks && team.isStrategy) return [{ ...next, subtasks }, { type: 'planned' }];
  return [next, { type: 'ended', member, failure }];
}

/** The plan strategy agrees on its subtasks in the step `plan N`, and carries them out in `work N`. */
function subtasksIn(key: string, result: Json | undefined): Subtask[] | undefined {
  const round = /^plan (\d+)$/.exec(key)?.[1];
  if (!round || !Array.isArray(result)) return undefined;
  const planned = result as unknown as Pick<Subtask, 'id' | 'task' | 'after'>[];
  return planned.map((it) => ({ ...it, key: `work ${round}/${it?.id}`, status: 'pending' }));
}

function put(team: Team, member: Member): Team {
  const at = team.open.findIndex(({ id }) => id === member.id);
  return { ...team, open: at < 0 ? [...team.open, member] : team.open.with(at, member) };
}

const without = (team: Team, { id }: Member): Team => ({ ...team, open: team.open.filter((it) => it.id !== id) });

const marked = (team: Team, { id }: Member, status: Subtask['status']): Team => ({
  ...team,
  subtasks: team.subtasks.map((it) => (it.key === id ? { ...it, status } : it)),
});

/** For the end of a turn: whatever is still open begins again when the run goes on. */
export const disbanded = (team: Team): Team => ({ ...team, open: [] });
