// Runs today's harness over a stored run, with no model and no side effects, and holds each request against the record.
import { systemPrompt } from '../../context/prompt.ts';
import { PawlError } from '../../core/errors.ts';
import type { EventOf, Recorded, RunEvent, Terms } from '../../core/events.ts';
import { specOf } from '../../core/model.ts';
import { CANCELLED } from '../../core/outcome.ts';
import { NEW_RUN, nextState } from '../../core/run-state.ts';
import type { Journal, Store } from '../../core/store.ts';
import { createHistory, type History } from '../../loop/history.ts';
import { openRun } from '../../loop/run.ts';
import { createModel } from '../../models/create-model.ts';
import { supervise } from '../../supervisor/supervise.ts';
import { actingAs } from '../parts/open-model.ts';
import { settingsFor } from '../parts/other-models.ts';
import { fromRecord } from '../settings/recorded.ts';
import { isEmbedded, type Settings } from '../settings/settings.ts';
import { END_OF_TAPE, playBack, todaysTools } from './tape.ts';

interface Replayed {
  /** How many came out the same. */
  requests: number;
  /** False where a model could not be had without running it: then conversations were compared, not bytes. */
  isByteExact: boolean;
  difference?: Difference;
}

export interface Difference {
  /** Whose request it is, if not the run's own. */
  worker?: { runId: string; name: string };
  request: number;
  step: number;
  /** Undefined where there is no such request, or the journal can no longer rebuild it. */
  recorded: string | undefined;
  replayed: string | undefined;
}

/** One process's share of a run: from its first request to the next resume. */
interface Part {
  terms: Terms;
  from: number;
  to: number;
}

/** The run, and then each of its workers at any depth. A workflow's own code does not run. */
export async function replayTree(store: Store, id: string, warn: (message: string) => void): Promise<Replayed> {
  const read = (runId: string) =>
    store.read(runId, (line) =>
      warn(`line ${line} of the journal${runId === id ? '' : ` of ${runId}`} is damaged, and left out.`),
    );
  const all = await replayRun(read(id));
  let state = NEW_RUN;
  for await (const event of store.read(id)) state = nextState(state, event);
  for (const { runId, name, steps } of Object.values(state.workers)) {
    if (all.difference) break;
    const replayed = await store
      .header(runId)
      .then(() => replayRun(read(runId)))
      .catch((error) => {
        if (!(error instanceof PawlError)) throw error;
        // One that never had a reply may never have begun.
        if (steps > 0) warn(`the worker ${name} is left out. ${error.message}`);
      });
    if (!replayed) continue;
    all.requests += replayed.requests;
    all.isByteExact &&= replayed.isByteExact;
    if (replayed.difference) all.difference = { ...replayed.difference, worker: { runId, name } };
  }
  return all;
}

export async function replayRun(stored: AsyncIterable<Recorded>): Promise<Replayed> {
  const events: Recorded[] = [];
  for await (const event of stored) events.push(event);
  const [start] = events;
  if (start?.type !== 'run_started' || !start.prompt) {
    throw new PawlError('environment', 'The journal does not hold the start of this run, so it cannot be replayed.');
  }

  const replayed: Replayed = { requests: 0, isByteExact: true };
  for (const part of partsOf(events)) {
    const [original, history] = [createHistory(), createHistory()];
    // Each process starts from the record, as a resume does. Only the first made the prompt itself.
    for (const event of events.slice(0, part.from)) {
      original.apply(event);
      history.apply(event === part.terms && event === start ? remade(start) : event);
    }
    const tape = events.slice(part.from, part.to);
    await replayPart({ tape, terms: part.terms, root: start.prompt.workspace, original, history }, replayed);
    if (replayed.difference) break;
  }
  return replayed;
}

function partsOf(events: Recorded[]): Part[] {
  const parts: Part[] = [];
  let terms: Terms | undefined;
  let part: Part | undefined;
  for (const [index, event] of events.entries()) {
    if (event.type === 'run_started' || event.type === 'run_resumed') [terms, part] = [event, undefined];
    if (event.type === 'request' && terms && !part) {
      part = { terms, from: index, to: index };
      parts.push(part);
    }
    if (part) part.to = index + 1;
  }
  return parts;
}

/** The prompt and the tools' words, as this version would have made them from the same inputs. */
function remade(start: EventOf<'run_started'>): RunEvent {
  const builtIn = todaysTools(start.prompt.workspace);
  const tools = start.tools.map((spec) =>
    specOf((!start.customTools.includes(spec.name) && builtIn.get(spec.name)) || spec),
  );
  return { ...start, system: systemPrompt(start.prompt), tools };
}

interface Stage {
  tape: Recorded[];
  terms: Terms;
  root: string;
  /** Follows the record, while `history` follows the replay. */
  original: History;
  history: History;
}

async function replayPart({ tape, terms, root, original, history }: Stage, replayed: Replayed): Promise<void> {
  const encoders = await encodersFor(terms);
  const encoder = () => encoders[history.state.standIn ?? 'own'];
  const wasDone = tape.some((event) => event.type === 'run_finished' && event.ending.outcome === 'verified');
  const unplayed = tape.values();
  const textOf = ({ requests, conversation }: History) =>
    encoder() ? requests.body()?.toString() : JSON.stringify(conversation.request());

  function nextRecorded(): EventOf<'request'> | undefined {
    for (let next = unplayed.next(); !next.done; next = unplayed.next()) {
      original.apply(next.value);
      if (next.value.type === 'request') return next.value;
    }
    return undefined;
  }

  function compare(made: EventOf<'request'>): void {
    const recorded = nextRecorded();
    // A run that was stopped from outside would have gone on to this request.
    if (!recorded && !wasDone) throw END_OF_TAPE;
    replayed.isByteExact &&= encoder() !== undefined;
    const isSame = encoder() ? made.sha256 === recorded?.sha256 : recorded && textOf(history) === textOf(original);
    if (isSame) return void replayed.requests++;
    const texts = { recorded: recorded && textOf(original), replayed: textOf(history) };
    replayed.difference = { request: made.number, step: made.step, ...texts };
    throw END_OF_TAPE;
  }

  const listen = (event: { type: string }) => event.type === 'request' && compare(event as EventOf<'request'>);
  const run = openRun({
    id: '',
    journal: NO_JOURNAL,
    history,
    spentMs: 0,
    maxTimeMs: Infinity,
    outOfTime: CANCELLED,
    listen,
  });
  run.sleep = async () => {};
  const { parts, supervision } = playBack(run, { tape, terms, root, encoder });
  try {
    await supervise(run, parts, supervision);
  } catch (error) {
    if (error !== END_OF_TAPE) throw error;
  } finally {
    run.close();
    for (const opened of Object.values(encoders)) await opened?.close?.();
  }
  const missed = replayed.difference ? undefined : nextRecorded();
  if (missed)
    replayed.difference = {
      request: missed.number,
      step: missed.step,
      recorded: textOf(original),
      replayed: undefined,
    };
}

async function encodersFor(terms: Terms) {
  const { settings } = fromRecord(terms.settings);
  const other = (named: string | undefined) => encoderFor(named ? settingsFor(named, settings) : {});
  const [own, fallback, stronger] = await Promise.all([
    encoderFor(settings),
    other(settings.fallbackModel),
    other(settings.strongerModel),
  ]);
  return { own, fallback, stronger };
}

/** The model's own client, of which only `prepare` is called. */
async function encoderFor(settings: Settings) {
  const { model, baseUrl, effort, contextWindow, maxOutputTokens } = settings;
  if (!model || isEmbedded(model)) return undefined;
  const options = { baseUrl, effort, contextWindow, maxOutputTokens, apiKey: 'never-sent', env: {} };
  return actingAs(settings, await createModel(model, options));
}

const NO_JOURNAL: Journal = {
  append: async () => {},
  flush: async () => {},
  close: async () => {},
  files: { openOutput: () => undefined, keep: async () => '' },
};
