// The journalled core of a workflow: an operation runs once, and after that gives what was recorded under its key.
import { AsyncLocalStorage } from 'node:async_hooks';
import { messageOf, PawlError } from '../core/errors.ts';
import { clip, listed, oneLine } from '../core/format.ts';
import type { Json } from '../core/json.ts';
import { type Ending, Halt } from '../core/outcome.ts';
import { waitFor, withResolver } from '../core/timing.ts';
import type { FlowEvent, FlowOp } from '../core/tree.ts';
import { sha256 } from '../journal/blobs.ts';
import type { Run } from '../loop/run.ts';
import type { Execution } from './ledger.ts';

export const STOPPED = 'workflow_stopped';
/** How long a pause waits for a step's own code before it says so. */
const QUIET_MS = 10_000;

export interface Frame {
  key: string;
  op: FlowOp;
  /** What the steps around it have passed down. */
  context: readonly string[];
  parent?: Frame;
  /** The steps that wait for it, though it began outside them. */
  waiters: Set<Frame>;
  isParked?: true;
}

export interface Wanted {
  op: FlowOp;
  key: string;
  /** All that its result depends on, apart from the context. */
  input: unknown;
  title: string;
  context?: string;
}

export interface Recording {
  run: Run;
  execution: Execution;
  record(event: FlowEvent): Promise<void>;
  redact(text: string): string;
  /** An input has not changed just because the run's folders have. */
  placeless?(text: string): string;
  /** Its operations are known by key alone, so that a later release may reword them. */
  isStrategy?: boolean;
}

export function openOperations({ run, execution, record, redact, placeless = String, isStrategy }: Recording) {
  const frames = new AsyncLocalStorage<Frame>();
  const used = new Set<string>();
  const open = new Set<Frame>();
  const errors = new Map<Frame, unknown>();
  let change = withResolver();
  let halt: Halt | undefined;
  let isClosed = false;
  let lastStep = run.state.steps;

  function close(frame: Frame): void {
    open.delete(frame);
    change.resolve();
    change = withResolver();
  }

  /** It never settles, so that no `catch` in the workflow takes a pause for a failure. Nor can the steps that wait for it. */
  function park(frame: Frame, why?: Halt): Promise<never> {
    // What a person must settle comes first: the rest is met again at the resume.
    if (why && (!halt || (why.ending.outcome === 'needs_user' && halt.ending.outcome === 'over_budget'))) halt = why;
    frame.isParked = true;
    close(frame);
    for (const step of [frame.parent, ...frame.waiters]) if (step && !step.isParked) void park(step);
    return new Promise(() => {});
  }

  /** The run ends even if the workflow catches this. */
  function stop(ending: Ending): never {
    if (halt?.ending.reason !== STOPPED) halt = new Halt(ending);
    wake();
    throw halt;
  }

  /** What would follow such an operation is lost without a word. After a failure, `Promise.all` leaves some behind. */
  function requireAwaited(step?: Frame): void {
    const left = [...open].filter(({ parent }) => parent === step).map(({ key }) => `"${key}"`);
    if (left.length === 0 || [...errors.keys()].some(({ parent }) => parent === step)) return;
    throw new Error(
      `${step ? `The step "${step.key}"` : 'It'} returned without waiting for ${listed(left)}. Await each operation, and use Promise.all with map in place of forEach.`,
    );
  }

  function operate<Result>(wanted: Wanted, work: (frame: Frame) => Promise<Result>): Promise<Result> {
    if (typeof wanted.key !== 'string' || !wanted.key) {
      throw new TypeError(
        `The first argument of flow.${wanted.op} must be a key: some text that names this operation.`,
      );
    }
    const parent = frames.getStore();
    const key = parent ? `${parent.key}/${wanted.key}` : wanted.key;
    const context = [...(parent?.context ?? []), ...(wanted.context ? [wanted.context] : [])];
    const frame: Frame = { key, op: wanted.op, context, parent, waiters: new Set() };
    open.add(frame);
    const result = settle(frame, wanted, work).then(
      (value) => {
        close(frame);
        return value;
      },
      (error) => {
        if (error instanceof Halt || isFault(error)) return park(frame, error instanceof Halt ? error : faulty(error));
        errors.set(frame, error);
        close(frame);
        throw error;
      },
    );
    // One that the workflow does not wait for must not bring the process down.
    result.catch(() => {});
    return whenAwaited(result, () => {
      const step = frames.getStore();
      if (step) frame.waiters.add(step);
      if (step && frame.isParked) void park(step);
    });
  }

  async function settle<Result>(frame: Frame, wanted: Wanted, work: (frame: Frame) => Promise<Result>) {
    const { key, op, context, parent } = frame;
    if (used.has(key)) throw keyReused(key);
    used.add(key);
    const known = execution.operations.get(key);
    const input =
      isStrategy && known ? known.input : sha256(placeless(JSON.stringify([op, wanted.input, context]))).slice(0, 16);
    if (known && known.input !== input && (known.finished || known.answer !== undefined)) throw inputChanged(key);
    if (known?.finished?.error !== undefined) throw new Error(known.finished.error);
    if (known?.finished) return structuredClone(known.finished.result) as Result;

    const stopped = run.interruption() ?? halt?.ending;
    if (stopped) throw new Halt(stopped);
    if (isClosed) return park(frame);
    const [step, title] = [known?.step ?? ++lastStep, clip(oneLine(redact(wanted.title)), 200)];
    await record({ type: 'flow_started', key, parent: parent?.key, op, step, input, title });
    let result: Json | undefined;
    try {
      result = asRecorded(await frames.run(frame, () => work(frame)), `The result of "${key}"`, redact);
    } catch (error) {
      if (!(error instanceof Halt || isFault(error) || isClosed))
        await record({ type: 'flow_finished', key, error: redact(messageOf(error)) });
      throw error;
    }
    if (isClosed) return park(frame);
    await record({ type: 'flow_finished', key, result });
    await run.journal.flush();
    return structuredClone(result) as Result;
  }

  /** Settles once `isTime` holds and nothing is at work any more. Once the run must end, steps are not waited for. */
  async function rest(isTime: () => boolean): Promise<void> {
    const isBusy = () => [...open].some(({ op }) => op !== 'step' || !run.signal.aborted);
    while (!(isTime() || halt || run.signal.aborted) || isBusy()) {
      const isHeldUp = halt && [...open].every(({ op }) => op === 'step');
      if ((await waitFor(change.promise, isHeldUp ? QUIET_MS : Infinity)).type === 'timed_out')
        await run.warnOnce(heldUp([...open].map(({ key }) => `"${key}"`)));
    }
    isClosed = true;
  }
  const wake = () => close({} as Frame);
  run.signal.addEventListener('abort', wake, { once: true });

  /** The operations that an error came through. Those that failed and were dealt with stay as they were. */
  function behind(error: unknown): string[] {
    const causes = new Set<unknown>();
    for (let at = error; at && !causes.has(at); at = (at as Error).cause) causes.add(at);
    const keys = [...errors].filter(([, it]) => causes.has(it)).map(([{ key }]) => key);
    return keys.length ? keys : [...errors.keys()].map(({ key }) => key);
  }

  return { operate, stop, requireAwaited, rest, wake, behind, halt: () => halt };
}

/** `await` calls `then` only on a promise whose constructor is another. */
function whenAwaited<Result>(promise: Promise<Result>, tell: () => void): Promise<Result> {
  const then: Promise<Result>['then'] = (...handlers) => {
    tell();
    return Promise.prototype.then.apply(promise, handlers) as Promise<never>;
  };
  // biome-ignore lint/suspicious/noThenProperty: it is a promise
  return Object.defineProperties(promise, { constructor: { value: undefined }, then: { value: then } });
}

const heldUp = (steps: string[]) =>
  `The run stops once the code of ${listed(steps)} has ended. That never happens if it waits, as through a queue of yours, for an operation that is paused.`;

/** The disk or the sandbox failed, which is no result of the operation. */
const isFault = (error: unknown): error is PawlError => error instanceof PawlError && error.kind === 'environment';

const broken = (reason: string, message: string) => new Halt({ outcome: 'error', reason, message } satisfies Ending);
const faulty = ({ message }: PawlError) => broken('environment_failed', message);

const keyReused = (key: string) =>
  broken(
    'key_reused',
    `The workflow uses the key "${key}" twice. Give each operation its own, as with an item's name or number in a loop. Finished steps are kept.`,
  );

const inputChanged = (key: string) =>
  broken(
    'workflow_changed',
    `The input of "${key}" has changed since it ran. Put it back to use its result, or give it a new key to run it again. Finished steps are kept. What differs from one pass to the next, such as the time or a file's content, belongs in a flow.step.`,
  );

/** The first pass gets just what a resume will get. */
export function asRecorded(value: unknown, what: string, redact: (text: string) => string): Json | undefined {
  function plain(_: string, part: unknown) {
    if (part instanceof Map || part instanceof Set) throw new Error(`it holds a ${part.constructor.name}`);
    if (part instanceof Promise) throw new Error('it holds a promise, so an await or a Promise.all is missing');
    return typeof part === 'string' ? redact(part) : part;
  }
  try {
    const text = JSON.stringify(value, plain);
    return text === undefined ? undefined : JSON.parse(text);
  } catch (error) {
    throw new TypeError(`${what} cannot be recorded as JSON: ${messageOf(error)}`);
  }
}
