// How a stored run goes on: with the same prompt, tools and history, so that the provider's cache still holds.
import { usageError } from '../../core/errors.ts';
import type { Errand } from '../../core/events.ts';
import type { Answer } from '../../core/guard.ts';
import { isObject } from '../../core/json.ts';
import { textOf } from '../../core/messages.ts';
import type { ToolSpec } from '../../core/model.ts';
import { CANCELLED, type Check } from '../../core/outcome.ts';
import type { Journal } from '../../core/store.ts';
import { type Approver, approvalOf } from '../../loop/approvals.ts';
import { catchUp, changedByOpenCall, removeDraft } from '../../loop/catch-up.ts';
import { admit, afterMessage, asHeard } from '../../loop/hear-user.ts';
import { settleCalls, workerOf } from '../../loop/recover.ts';
import type { Trail } from '../../loop/trail.ts';
import { checkOnly } from '../../supervisor/supervise.ts';
import type { Resumption } from '../options.ts';
import { damageWarnings, type StoredRun } from '../runs/stored-run.ts';
import { termsOf } from '../set-up-again.ts';
import { checksFor, hasProgram, type Setup } from '../setup.ts';
import { checkTask } from '../task.ts';
import type { Opening } from './opening.ts';
import { newsFor } from './resume-news.ts';

/** Throws for bad usage. */
export function resumedOpening(given: Setup, stored: StoredRun, journal: Journal, asked: Resumption) {
  const { header, history, trail } = stored;
  const { attendance } = given;
  const resumption = answersProgram(asked, trail, given) ? inWords(asked) : asked;
  if (!attendance && !given.duty) checkResumption(resumption, trail);
  const isPlanAnswer = answersPlan(resumption, trail);
  const { message, answer } = isPlanAnswer ? answeringPlan(resumption) : resumption;
  const earlier = termsOf(trail);
  const staysPlanning = earlier.isPlanning && !(isPlanAnswer && resumption.answer);
  const setup = { ...given, isPlanning: given.isPlanning ?? staysPlanning };
  const { errand, images, isSteering } = attendance ?? {};
  const wasCutOff = trail.openCall && !trail.ending && trail.lastEventMs !== undefined;
  const cutOffMs = wasCutOff ? Math.max(0, Math.round(stored.lastAliveMs - (trail.lastEventMs ?? 0))) : 0;

  const begin: Opening['begin'] = async (run, { terms, environment, snapshots, redaction, keepScope, parts }) => {
    // A new budget comes with words of Pawl's own.
    if (resumption.message !== undefined && !isSteering) await admit(run, parts, resumption.message);
    removeDraft(stored);
    // Restored files have new times, and yet are the run's own work.
    const checkpoint = await catchUp(given.host ? { ...stored, lastAliveMs: Infinity } : stored, snapshots);
    const changed = await changedByOpenCall(stored, snapshots, checkpoint);
    if (checkpoint) await run.record(checkpoint);
    const tools = keptTools(earlier.tools, terms.tools);
    await run.record({ type: 'run_resumed', ...terms, tools, cutOffMs, errand: errand?.type });
    for (const said of history.conversation.request().messages) {
      if (said.role !== 'assistant') redaction.noteMarkers(textOf(said.content));
    }

    const verdict = answer === undefined ? undefined : answer ? 'allow' : 'deny';
    const unsure = checkpoint?.unsure ?? [];
    await settleCalls(run, {
      trail,
      environment,
      changed,
      unsure,
      verdict,
      hasMessage: message !== undefined || errand !== undefined,
    });
    const reverted = await keepScope(run, trail.beforeOpenCall, changed);
    const ofMove = given.host?.newsFor(header.id, setup.workspace);
    const ofUser = attendance?.news && redaction.text(attendance.news);
    const news = [newsFor(stored, terms, message !== undefined), ofMove, reverted, ofUser].filter(Boolean).join('\n');
    if (news) await run.record({ type: 'notice', about: 'news', text: news });
    if (message !== undefined)
      await run.record({ type: 'user_message', ...asHeard(run, parts, { text: message, images }), isSteering });
    else if (!errand && ['refused', 'gave_up'].includes(trail.ending?.reason ?? ''))
      await run.record({ type: 'notice', text: 'Go on with the task.' });
    if (message !== undefined) await afterMessage(run, parts);

    const gone = earlier.tools.filter(({ name }) => !tools.some((tool) => tool.name === name)).map(({ name }) => name);
    const damage = damageWarnings(trail).map((warning) => `${warning} If one changed a setting, give that flag again.`);
    return [...damage, ...(gone.length ? [`No longer offered: ${gone.join(', ')}.`] : [])];
  };

  const asTrustedNow = ({ command, source }: Check): Check => ({
    command,
    source: setup.lostTrust.includes('checks') && source !== 'agent' ? 'project' : source,
  });
  const [call] = stored.state.waiting;
  const opening = {
    header,
    history,
    trail: { ...trail, spentMs: message === undefined ? trail.spentMs + cutOffMs : 0 },
    // Not detected again: the agent has had its hands on the files that they would be detected from.
    checks: setup.checkSource === 'given' ? checksFor(setup) : stored.state.checks.map(asTrustedNow),
    // A refusal of a call is recorded as the call is settled.
    standingAnswer: answer === false && call && !workerOf(stored.state, call) ? undefined : answerOnce(trail, answer),
  };
  const work = errand && workFor(errand, stored);
  return { setup, opening: { ...opening, begin, work, message, openJournal: async () => journal } satisfies Opening };
}

const answersProgram = (asked: Resumption, { ending }: Trail, setup: Setup) =>
  ending?.reason === 'question' && typeof asked?.answer === 'boolean' && hasProgram(setup);

function inWords({ answer, message }: Resumption): Resumption {
  if (message !== undefined)
    throw usageError('Answer this question with a message, or with --allow or --deny, not both.');
  return { message: answer ? 'yes' : 'no' };
}

const answersPlan = ({ answer }: Resumption, { ending }: Trail) =>
  ending?.reason === 'plan_proposed' && typeof answer === 'boolean';

const answeringPlan = ({ answer, message }: Resumption): Resumption => ({
  message: [answer ? 'The plan is accepted. Carry it out.' : 'The plan is not accepted.', message]
    .filter(Boolean)
    .join('\n'),
});

function workFor(errand: Errand, { trail, state }: StoredRun): Opening['work'] {
  if (errand.type === 'check') return (run, _, supervision) => checkOnly(run, supervision);
  // A compaction says nothing of the work, so the run ends as it did before.
  const ending = (state.waiting.length === 0 && trail.ending) || CANCELLED;
  return async (run, parts) => {
    await (await import('../../loop/make-room.ts')).compactOnRequest(run, parts, errand.focus);
    return ending;
  };
}

function checkResumption(resumption: Resumption, trail: Trail): void {
  const { question } = trail;
  if (!isObject(resumption) || Object.keys(resumption).some((key) => !['message', 'answer', 'signal'].includes(key))) {
    throw usageError('The options of resume must be an object with "message", "answer" or "signal".');
  }
  const { message, answer } = resumption as Resumption;
  if (message !== undefined) checkTask(message);
  if (answer === undefined || answersPlan(resumption, trail)) return;
  if (!question) {
    throw usageError('This run is not waiting for an approval, so there is nothing to allow or deny. Just resume it.');
  }
  if (typeof answer === 'boolean') return;
  if (approvalOf(question, answer).answer !== 'allowed') {
    throw usageError(`"answer" must be true, false, { for: 'run' }, { for: 'project' } or { minutes: N }.`);
  }
  if (question.rules.length === 0) throw usageError('No rule is narrow enough for this question. Allow it once.');
}

/** A tool keeps the words that the model has been given for it, even if this version has others. */
const keptTools = (earlier: ToolSpec[], now: ToolSpec[]): ToolSpec[] => [
  ...earlier.filter(({ name }) => now.some((tool) => tool.name === name)),
  ...now.filter(({ name }) => !earlier.some((tool) => tool.name === name)),
];

/** The answer is to the question that the user was shown, and to no other. */
function answerOnce({ question }: Trail, answer: Answer | undefined): Approver {
  let shown = JSON.stringify(question);
  return (asked) => {
    if (JSON.stringify(asked) !== shown) return undefined;
    shown = '';
    return answer;
  };
}
