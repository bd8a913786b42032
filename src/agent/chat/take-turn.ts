// One turn: the run is started or taken up again, with the person in attendance.
import { PawlError } from '../../core/errors.ts';
import type { Errand } from '../../core/events.ts';
import { CONTINUE } from '../../core/guard.ts';
import type { Said } from '../../core/messages.ts';
import { CHECK_SKIPPED } from '../../core/outcome.ts';
import type { Doing } from '../../core/tree.ts';
import type { Approver } from '../../loop/approvals.ts';
import { type Attendance, SETTINGS_CHANGED } from '../attendance.ts';
import type { RunResult } from '../events/event-schema.ts';
import { resumeRun } from '../resume-run.ts';
import { runTask } from '../run-task.ts';
import { holding } from '../runs/stored-run.ts';
import { hasProgram } from '../setup.ts';
import { createTeller } from './chat-events.ts';
import { aboutQuestion } from './decisions.ts';
import type { Sitting } from './sitting.ts';
import { awaitsPlanApproval, isStored, keepUp, setUpFor } from './thread.ts';

export interface Cue {
  said?: Said;
  isSteering?: true;
  /** `said` stands for a choice that the person has just made, and is a part of the turn that asked. */
  isChoice?: true;
  /** Where the turn opens with a yes to the plan. */
  acceptsPlan?: true;
  errand?: Errand;
}

export interface Taken {
  result: RunResult;
  /** False where it was interrupted before anything was recorded. */
  hasBegun: boolean;
}

/** The events after which the status may read differently. */
const BEAR_ON_STATUS = [
  ...['run_started', 'run_resumed', 'user_message', 'compaction'],
  ...['reply', 'side_reply', 'review', 'worker_progress'],
];
const LIVE = ['delta', 'output', 'check_output', 'writing', 'progress', 'worker_activity'] as const;
const NO_IMAGES = 'A strategy or a workflow gets only the words of a message. Save the image, and name its file.';
/** The decision that follows shows the plan. */
const PLAN_PROPOSED = { reason: 'plan_proposed', message: 'The plan waits for your answer.' };

/** Rejects where the run could not begin. The conversation is then as it was. */
export async function takeTurn(sitting: Sitting, cue: Cue, outer: AbortSignal): Promise<Taken> {
  const { thread, turn } = sitting;
  const stop = new AbortController();
  const interrupt = () => stop.abort();
  outer.addEventListener('abort', interrupt);
  if (outer.aborted) interrupt();

  let tell = createTeller(thread.header, thread.state);
  let ended: RunResult | undefined;
  let hasBegun = false;
  let isEcho = cue.isChoice;
  let asker: WorkerQuestion | undefined;

  const listen: Attendance['listen'] = (event, state) => {
    if (event.type === 'run_started' || event.type === 'run_resumed') hasBegun = true;
    if (!hasBegun && event.type === 'run_finished') return;
    if (!LIVE.some((type) => type === event.type)) keepUp(thread, event as Parameters<typeof keepUp>[1], state);
    if (event.type === 'check_started' || event.type === 'extra_check_started')
      turn.skipCheck = () => stop.abort(CHECK_SKIPPED);
    if (event.type === 'check_finished' || event.type === 'extra_check_finished') turn.skipCheck = undefined;
    const told = tell(event, state);
    if (event.type === 'worker_activity' && event.doing.type === 'asking') asker = event.doing;
    if (told?.type === 'turn_ended') {
      if (awaitsPlanApproval(thread)) Object.assign(told.result, PLAN_PROPOSED);
      ended = told.result;
    }
    if (told?.type === 'said' && isEcho) isEcho = undefined;
    else if (told) sitting.hear(told);
    if (BEAR_ON_STATUS.includes(event.type)) sitting.showStatus();
  };

  async function runOnce({ said, isChoice, isSteering = isChoice, acceptsPlan, errand }: Cue): Promise<RunResult> {
    turn.hasOldSettings = false;
    const news = said || acceptsPlan ? thread.news.join('\n\n') : '';
    const attendance = {
      ...attendanceOf(sitting, () => asker),
      listen,
      images: said?.images,
      news,
      isSteering,
      errand,
    };
    const { signal } = stop;
    const ready = (from: Parameters<typeof setUpFor>[0]) => {
      thread.setup = setUpFor(from);
      if (said?.images?.length && hasProgram(thread.setup)) sitting.hear({ type: 'warning', message: NO_IMAGES });
      return { ...thread.setup, attendance, isPlanning: thread.isPlanning };
    };
    const result = await (isStored(thread)
      ? holding(thread.store, thread.header.id, (stored, journal) => {
          // Another process may have gone on with the run meanwhile.
          if (!hasBegun) tell = createTeller(stored.header, stored.state);
          thread.trail = structuredClone(stored.trail);
          return resumeRun(ready(thread), stored, journal, { message: said?.text, answer: acceptsPlan, signal });
        })
      : runTask(ready(thread), said?.text ?? '', signal, thread.header));
    if (news && hasBegun) thread.news = [];
    return result.reason === SETTINGS_CHANGED.reason ? runOnce({}) : result;
  }

  try {
    const result = await runOnce(cue);
    if (!hasBegun && result.outcome === 'error') throw new PawlError('environment', result.message);
    return { result: ended ?? result, hasBegun };
  } finally {
    turn.skipCheck = undefined;
    outer.removeEventListener('abort', interrupt);
  }
}

type WorkerQuestion = Extract<Doing, { type: 'asking' }>;

function attendanceOf(sitting: Sitting, latestOfWorkers: () => WorkerQuestion | undefined): Omit<Attendance, 'listen'> {
  const { thread, turn, keep } = sitting;
  const verdict = () => (turn.hasOldSettings ? ({ type: 'stop', ending: SETTINGS_CHANGED } as const) : CONTINUE);

  const approve: Approver = async (question, signal, call) => {
    const asker = latestOfWorkers();
    const isWorkers = asker?.question.why === question.why && asker.question.detail === question.detail;
    const { call: about, workspace } = isWorkers && !call ? asker : { call, workspace: thread.header.workspace };
    const preview = about && (await import('./preview.ts')).previewOf(question, about, workspace);
    const answer = await sitting.ask({ ...aboutQuestion(question), ...preview, callId: call?.id }, signal);
    if (!answer) sitting.interrupt();
    // The reason for a refusal reaches the model as any steering does.
    if (answer?.text) thread.waiting.push({ said: { text: answer.text }, as: 'steering' });
    return answer?.value;
  };

  return {
    approve,
    keep,
    guard: { beforeRequest: verdict, beforeCall: verdict },
    inbox: {
      peek: () => thread.waiting.find(({ as }) => as === 'steering')?.said,
      drop(heard, objection) {
        if (objection) sitting.hear({ type: 'warning', message: objection });
        thread.waiting = thread.waiting.filter(({ said }) => said !== heard);
        sitting.showStatus();
      },
    },
  };
}
