// What the runs above a worker hear of it while it works: its spending, its changes and its questions.
import { CONTINUE, type Question } from '../../core/guard.ts';
import { CANCELLED } from '../../core/outcome.ts';
import { isWithin } from '../../core/rules.ts';
import { NEW_RUN, ownUse, type RunState } from '../../core/run-state.ts';
import { takeTurns } from '../../core/timing.ts';
import type { Doing, Worker, WorkerEvent } from '../../core/tree.ts';
import { NO_USAGE } from '../../core/usage.ts';
import type { Run } from '../../loop/run.ts';
import { OLD_FAILURES } from '../../supervisor/questions.ts';
import type { Desk } from '../../workflows/desk.ts';
import { writingIn } from '../settings/permissions.ts';
import type { Duty, Team } from './duty.ts';

/** What a reply is taken to need, until one has needed more. */
const REPLY_TOKENS = 4096;

interface Line extends Team {
  worker: Worker;
  above: Run[];
  desk: Desk;
  /** Its parent's. */
  workspace: string;
  tell(event: WorkerEvent): Promise<void>;
}

export function openReporting({ worker, above, purse, desk, workspace, tell, ...team }: Line) {
  const { inTurn, unanswered } = team;
  const { settings, attendance } = team.top;
  const { runId, name, place } = worker;
  const top = above.at(-1) as Run;
  const inOrder = takeTurns();
  let failure: { error: unknown } | undefined;
  let latest = NEW_RUN;
  let ownWorkspace = workspace;

  /** The worker does not wait for this, but its next request and its end do. */
  const later = (work: () => Promise<unknown>) => void inOrder(work).catch((error) => (failure ??= { error }));
  const settle = () => inOrder(() => (failure ? Promise.reject(failure.error) : undefined));
  const progress = (state: RunState, wrote?: string[]) =>
    tell({ type: 'worker_progress', runId, ...ownUse(state), wrote });
  const show = (doing: Doing) => top.show({ type: 'worker_activity', runId, doing });

  const listen: Duty['listen'] = (event, state) => {
    latest = state;
    switch (event.type) {
      case 'reply': {
        const cost = { costUsd: event.costUsd ?? 0, tokens: event.usage.input + event.usage.output };
        return later(() => progress(state).finally(() => purse.release(runId, cost)));
      }
      case 'request_failed':
        if (event.retryInMs !== undefined) show({ type: 'retry', message: event.message, inMs: event.retryInMs });
        if (event.spend) later(() => progress(state));
        return later(async () => purse.release(runId));
      // A crash may have come between the worker's record and the others'.
      case 'run_resumed':
      case 'side_reply':
        return later(() => progress(state));
      case 'call_started': {
        const call = state.waiting.find(({ id }) => id === event.callId);
        return call && show({ type: 'call', call });
      }
      case 'call_finished': {
        const path = event.wrote?.path;
        // So that later snapshots hold the file even if it is ignored.
        return path && place === 'shared' && isWithin(workspace, path)
          ? later(() => progress(state, [path]))
          : undefined;
      }
      case 'checkpoint':
        return place === 'shared' ? later(() => desk.note(event)) : undefined;
      case 'check_started':
        return show({ type: 'check', command: event.command });
      case 'request':
        return show({ type: 'thinking' });
      case 'progress':
        return top.show(event);
      case 'warning':
        return later(() => top.warnOnce(event.message));
    }
  };

  const guardFor: Duty['guardFor'] = (run, model) => ({
    // In a conversation, a change of the settings must reach the workers too.
    beforeCall: attendance?.guard.beforeCall,
    async beforeRequest(state) {
      await settle();
      const ofUser = await attendance?.guard.beforeRequest?.(state);
      if (ofUser?.type === 'stop') return ofUser;
      const usage = {
        ...NO_USAGE,
        input: run.conversation.size().total,
        output: settings.maxOutputTokens ?? REPLY_TOKENS,
      };
      const estimate = { tokens: usage.input + usage.output, costUsd: (await model.cost(usage)) ?? 0 };
      const ending = (await purse.reserve(runId, estimate, run.signal)) ?? (run.signal.aborted ? CANCELLED : undefined);
      return ending ? { type: 'stop', ending } : CONTINUE;
    },
  });

  /** The top is asked, so that its grants hold for every worker, and a resume of it can answer. */
  const approve: Duty['approve'] = (asked, _, call) =>
    inTurn(async () => {
      // Whether old failures may stand is a matter for the run's own checks.
      if (asked.accepts?.includes(OLD_FAILURES)) return false;
      // A grant for a file of a worktree would be gone with that worktree.
      const isEdit = asked.action.startsWith('Change ');
      const rules = asked.rules.map((rule) => (isEdit ? writingIn(rule, ownWorkspace, team.top.workspace) : rule));
      const question = { ...asked, rules, why: `${asked.why}. The worker "${name}" asks` };
      if (isSettled(question, top.state)) return true;
      show({ type: 'asking', question, call, workspace: ownWorkspace });
      const answer = await top.ask(question);
      if (typeof answer === 'string') return answer === 'allowed';
      unanswered.push(question);
      return undefined;
    });

  const wrote = (paths: string[]) => progress(latest, paths);
  function workIn(folder: string): void {
    ownWorkspace = folder;
  }
  return { workIn, listen, guardFor, wrote, approve, settle, state: () => latest };
}

function isSettled({ rules, accepts }: Question, { grants, proof }: RunState): boolean {
  if (accepts?.length) return accepts.every((key) => proof.accepted.includes(key));
  const now = new Date().toISOString();
  const isGranted = (wanted: string) => grants.some(({ rule, until }) => rule === wanted && !(until && until < now));
  return rules.length > 0 && rules.every(isGranted);
}
