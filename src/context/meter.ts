// What the providers' answers have shown about each model: how it counts, its real window, and whether it caches.
import type { RunEvent } from '../core/events.ts';
import { formatDuration } from '../core/format.ts';
import { NEW_RUN, nextState } from '../core/run-state.ts';
import type { Usage } from '../core/usage.ts';

export interface Learnt {
  /** The model's tokens for each one estimated. */
  scale: number;
  /** Where an overflow has shown it. */
  window?: number;
  concessions: string[];
  /** Whether it has ever reported the use of a cache. */
  caches?: boolean;
  /** Since the run was last taken up. */
  hasAnswered?: boolean;
}

export interface Meter {
  /** `estimate` is the size of the conversation before the event. */
  apply(event: RunEvent, estimate: number, atMs: number): void;
  /** Of the model that answers now. */
  learnt(): Readonly<Learnt>;
  /** The model that the fallback last took over from. */
  relieved(): 'own' | 'stronger';
  /** The size of the request that has just been answered. */
  tokensOf(usage: Usage | undefined): number;
  /** Why the cache did not hold that request's beginning. Undefined if it did, or if there is no telling. */
  cacheMiss(usage: Usage | undefined): string | undefined;
}

/** No tokenizer is further from the estimate than this. A count that is, is made up or leaves out the cached part. */
const BELIEVABLE = { least: 0.6, most: 4 };
/** The shortest life that a provider gives its cache. */
const CACHE_LIFE_MS = 5 * 60_000;
/** Caches work in blocks, the largest of them Gemini's, so the end of a request may be missing from a sound one. */
const CACHE_BLOCK = { least: 1024, most: 4096 };

/** Only these bear on whose turn it is, so the run's state need not be folded twice at every step. */
const TURNS: RunEvent['type'][] = ['run_started', 'run_resumed', 'run_forked', 'user_message', 'model_changed'];

export function createMeter(): Meter {
  const models = new Map<string, Learnt>();
  let turn = NEW_RUN;
  let standInModel = '';
  let relieved: 'own' | 'stronger' = 'own';
  let tools = '';
  let asked = { estimate: 0, atMs: 0 };
  let answered: { by: Learnt; input: number; atMs: number; tools: string } | undefined;
  let rewrite: string | undefined;

  function learnt(): Learnt {
    const key = turn.standIn ? `${turn.standIn} ${standInModel}` : `own ${turn.ownModel}`;
    const known = models.get(key) ?? { scale: 1, concessions: [] };
    models.set(key, known);
    return known;
  }

  function scaleOf(usage: Usage | undefined): number {
    const scale = (usage?.input ?? 0) / asked.estimate;
    const isConstant = usage?.input === answered?.input;
    return !isConstant && scale >= BELIEVABLE.least && scale <= BELIEVABLE.most ? scale : 1;
  }

  function apply(event: RunEvent, estimate: number, atMs: number): void {
    const { standIn } = turn;
    if (TURNS.includes(event.type)) turn = nextState(turn, event);
    if (event.type === 'run_started' || event.type === 'run_resumed') {
      tools = JSON.stringify(event.tools);
      // The server may have been given a larger window since, or another address.
      for (const known of models.values()) Object.assign(known, { window: undefined, hasAnswered: false });
    } else if (event.type === 'model_changed') {
      standInModel = event.model;
      if (event.role === 'fallback') relieved = standIn === 'stronger' ? standIn : 'own';
    } else if (event.type === 'request') {
      asked = { estimate, atMs };
    } else if (event.type === 'request_failed' && event.concession) {
      learnt().concessions = [...learnt().concessions, event.concession];
      rewrite = 'the provider needed the request in another form';
    } else if (event.type === 'reply') {
      const { usage } = event;
      const by = learnt();
      by.scale = scaleOf(event.estimated ? undefined : usage);
      by.hasAnswered = true;
      by.caches ||= usage.cacheRead + usage.cacheWrite > 0;
      answered = { by, input: usage.input, atMs: asked.atMs, tools };
      rewrite = undefined;
    } else if (event.type === 'compaction') {
      if (event.window) learnt().window = event.window;
      rewrite = 'the conversation was compacted';
    } else if (event.type === 'images_withdrawn') {
      rewrite ??= 'images were withdrawn';
    }
  }

  function cacheMiss(usage: Usage | undefined): string | undefined {
    if (!usage || !answered?.by.caches) return undefined;
    const expected = Math.min(answered.input, usage.input);
    const lost = expected - usage.cacheRead;
    if (lost <= CACHE_BLOCK.least) return undefined;
    if (answered.by !== learnt()) return 'the model changed';
    if (answered.tools !== tools) return 'the tools changed';
    if (rewrite) return rewrite;
    if (lost <= expected / 2) return undefined;
    const idleMs = asked.atMs - answered.atMs;
    if (idleMs > CACHE_LIFE_MS) return `the cache expired in the ${formatDuration(idleMs)} since the last request`;
    return lost > CACHE_BLOCK.most ? 'the provider dropped it, though the request extended the one before' : undefined;
  }

  return {
    apply,
    learnt,
    cacheMiss,
    relieved: () => relieved,
    tokensOf: (usage) => Math.round(asked.estimate * scaleOf(usage)),
  };
}
