// A stored run, taken up again: the same prompt, tools and history, so that the provider's cache still holds.
import { describeChecks, describeWalls } from '../context/prompt.ts';
import { PawlError, usageError } from '../core/errors.ts';
import type { Terms } from '../core/events.ts';
import type { Answer } from '../core/guard.ts';
import { textOf } from '../core/messages.ts';
import type { ToolSpec } from '../core/model.ts';
import type { Journal } from '../core/store.ts';
import type { Approver } from '../loop/approvals.ts';
import { catchUp, removeDraft } from '../loop/catch-up.ts';
import { settleCalls } from '../loop/recover.ts';
import type { Trail } from '../loop/trail.ts';
import { conduct, type Opening } from './conduct.ts';
import type { RunResult } from './event-schema.ts';
import type { AgentOptions } from './options.ts';
import { fromRecord, withoutCredentials } from './settings/recorded.ts';
import { checksFor, type Setup, setUp } from './setup.ts';
import { damageWarnings, requireWorkspace, type StoredRun } from './stored-run.ts';
import { checkTask } from './task.ts';

export interface Resumption {
  /** What to tell the model. Budgets count afresh from it. */
  message?: string;
  /** To the question that the run ended on. */
  answer?: Answer;
  signal?: AbortSignal;
}

/** The run's own settings, under those that `options` gives. */
export function setUpAgain(options: AgentOptions, stored: StoredRun): Setup {
  const { header, trail } = stored;
  const { settings: earlier, lacksCredentials } = fromRecord(termsOf(trail).settings);
  if (!earlier.model && !options.model) {
    throw usageError(`A program gave this run its model, ${trail.terms?.model}. Name one with --model.`);
  }
  requireWorkspace(stored);
  const here = { ...options, cwd: header.workspace };
  const lineage = { earlier, project: header.project };
  const setup = setUp(here, lineage);
  if (!lacksCredentials || options.baseUrl || !setup.settings.baseUrl) return setup;
  // The settings that it came from may still hold the whole address.
  const { baseUrl } = setUp({ ...here, model: setup.model }).settings;
  if (baseUrl && withoutCredentials(baseUrl) === earlier.baseUrl) return setUp({ ...here, baseUrl }, lineage);
  throw usageError('The base URL of this run held a credential, which was not stored. Give --base-url again.');
}

export function termsOf({ start, terms }: Trail): Terms {
  if (start && terms?.settings) return terms;
  throw new PawlError('environment', 'The journal does not hold the start of this run. Begin again with: pawl run');
}

/** Rejects only for bad usage, and then the run is as it was. */
export async function resumeRun(
  setup: Setup,
  stored: StoredRun,
  journal: Journal,
  resumption: Resumption,
): Promise<RunResult> {
  const { header, history, trail } = stored;
  const { message, answer, signal } = resumption;
  const earlier = termsOf(trail);
  if (message !== undefined) checkTask(message);
  if (answer !== undefined && !trail.question) {
    throw usageError('This run is not waiting for an approval, so there is nothing to allow or deny. Just resume it.');
  }

  const begin: Opening['begin'] = async (run, { terms, environment, snapshots, redaction }) => {
    removeDraft(stored);
    const checkpoint = await catchUp(stored, snapshots);
    if (checkpoint) await run.record(checkpoint);
    const tools = keptTools(earlier.tools, terms.tools);
    await run.record({ type: 'run_resumed', ...terms, tools });
    for (const said of history.conversation.request().messages) {
      if (said.role !== 'assistant') redaction.noteMarkers(textOf(said.content));
    }

    const verdict = answer === undefined ? undefined : answer ? 'allow' : 'deny';
    const changed = checkpoint?.only ?? [];
    await settleCalls(run, { trail, environment, changed, verdict, hasMessage: message !== undefined });
    const news = newsFor(stored, terms);
    if (news) await run.record({ type: 'notice', about: 'news', text: news });
    if (message !== undefined) await run.record({ type: 'user_message', text: redaction.text(message.toWellFormed()) });
    else if (trail.ending?.reason === 'refused') await run.record({ type: 'notice', text: 'Go on with the task.' });

    const gone = earlier.tools.filter(({ name }) => !tools.some((tool) => tool.name === name)).map(({ name }) => name);
    return [...damageWarnings(trail), ...(gone.length ? [`No longer offered: ${gone.join(', ')}.`] : [])];
  };

  const opening = {
    header,
    history,
    trail: message === undefined ? trail : { ...trail, spentMs: 0 },
    // Not detected again: the agent has had its hands on the files that they would be detected from.
    checks: setup.checkSource === 'given' ? checksFor(setup) : earlier.checks,
    // A refusal of a call is recorded as the call is settled.
    standingAnswer: answer === false && stored.state.waiting.length ? undefined : answerOnce(trail, answer),
  };
  return conduct(setup, { ...opening, begin, openJournal: async () => journal }, signal);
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

/** What has changed for the model since it last heard. The system prompt cannot say it without losing the cache. */
function newsFor({ header, trail }: StoredRun, now: Terms): string {
  const earlier = termsOf(trail);
  const ifChanged = (describe: (terms: Terms) => string) => describe(now) !== describe(earlier) && describe(now);
  const news = [
    trail.isNewFork && `The workspace is now ${header.workspace}, a copy. Use no path into the old one.`,
    trail.wasUndone && 'The user has used undo on your changes. Look at the files before you go on.',
    trail.hadJobs && 'Pawl was restarted, and your background jobs have ended.',
    trail.hasGap && 'A part of this conversation was lost. Look at the files before you repeat anything.',
    ifChanged(({ walls }) => describeWalls(walls)),
    ifChanged(({ checks }) => describeChecks(checks) || 'No check is set now.'),
  ];
  return news.filter(Boolean).join('\n');
}
