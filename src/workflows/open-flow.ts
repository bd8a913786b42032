// The five operations, on the journalled core.
import { isObject } from '../core/json.ts';
import { Halt } from '../core/outcome.ts';
import { type Shape, shapeOf } from './answers.ts';
import type { AgentCall, AgentResult, CheckOutcome, Flow, LlmCall } from './flow.ts';
import type { Execution } from './ledger.ts';
import { type Frame, type openOperations, STOPPED } from './operations.ts';

/** An agent's call as it is carried out. Without `isAgent` it has no tools. */
export interface Commission extends Omit<AgentCall<unknown>, 'schema'> {
  key: string;
  isAgent: boolean;
  shape?: Shape;
  /** The user's reply to the question that it stopped with. */
  reply?: string;
  /** Why it must not begin after all, when its turn comes. */
  heldBack(): Halt | undefined;
}

/** All that a workflow knows of the world comes through these. */
export interface World extends Pick<Flow, 'run' | 'file'> {
  /** What `work` changes in the workspace is the run's doing. */
  watch<Result>(work: () => Promise<Result>, frame: Frame): Promise<Result>;
  agent(commission: Commission): Promise<AgentResult<unknown>>;
  check(commands: readonly string[] | undefined): Promise<CheckOutcome>;
}

/** The run waits for the user's next message, which goes to the operation with this key. */
export class Asking extends Halt {
  readonly key: string;

  constructor(key: string, question: string) {
    super({ outcome: 'needs_user', reason: 'question', message: question });
    this.key = key;
  }
}

const FITS = {
  'some text': (value: unknown) => typeof value === 'string',
  'true or false': (value: unknown) => typeof value === 'boolean',
  'a whole number, 0 or more': (value: unknown) => Number.isSafeInteger(value) && Number(value) >= 0,
};

/** What each option must be. Null where that is checked apart. */
type Options = Record<string, keyof typeof FITS | null>;

const LLM_OPTIONS: Options = { prompt: null, schema: null, model: 'some text' };
const AGENT_OPTIONS: Options = {
  task: null,
  model: 'some text',
  worker: 'some text',
  instructions: 'some text',
  readOnly: 'true or false',
  maxFixes: 'a whole number, 0 or more',
  maxSteps: 'a whole number, 0 or more',
  fromStart: 'true or false',
  schema: null,
  tools: null,
  check: null,
};

export function openFlow(world: World, operations: ReturnType<typeof openOperations>, execution: Execution): Flow {
  const { operate, requireAwaited } = operations;
  const replyTo = ({ key }: Frame) => execution.operations.get(key)?.answer;
  /** While a question waits, the rest can be done. After a stop or in an outage it would be wasted. */
  function heldBack(): Halt | undefined {
    const halt = operations.halt();
    return halt?.ending.outcome === 'needs_user' ? undefined : halt;
  }

  function commission<Result>(key: string, call: AgentCall<unknown>, op: 'llm' | 'agent', read: Reading<Result>) {
    const { schema, ...rest } = call;
    const shape = schema === undefined ? undefined : shapeOf(schema);
    return operate({ op, key, input: [rest, shape?.request], title: call.task }, async (frame) => {
      const task = [...frame.context, call.task, shape?.request].filter(Boolean).join('\n\n');
      const asked = { ...rest, task, key: frame.key, isAgent: op === 'agent', shape, reply: replyTo(frame), heldBack };
      return read(await world.agent(asked), frame.key);
    });
  }

  return {
    run: world.run,
    file: world.file,

    step(key, work, { context } = {}) {
      if (typeof work !== 'function') throw new TypeError(`flow.step("${key}", …) needs a function.`);
      if (context !== undefined) requireText(context, `The context of flow.step("${key}", …)`, true);
      const wanted = { op: 'step', key, input: null, title: '', context } as const;
      return operate(wanted, (frame) =>
        world.watch(async () => {
          const result = await work();
          requireAwaited(frame);
          return result;
        }, frame),
      );
    },

    llm<Answer>(key: string, given: string | LlmCall<Answer>) {
      const { prompt, ...call } = optionsOf(given, 'prompt', LLM_OPTIONS, `flow.llm("${key}", …)`);
      return commission(key, { ...call, task: prompt }, 'llm', (result, path) => {
        if (!result.ok) throw new Error(`"${path}" got no usable answer. ${result.message}`);
        return (call.schema ? result.value : result.answer) as Answer;
      });
    },

    agent<Answer>(key: string, given: string | AgentCall<Answer>) {
      const where = `flow.agent("${key}", …)`;
      const call = optionsOf(given, 'task', AGENT_OPTIONS, where);
      if (call.tools !== undefined) listOf(call.tools, `"tools" of ${where}`);
      if (call.check !== undefined && typeof call.check !== 'boolean') listOf(call.check, `"check" of ${where}`);
      return commission(key, call, 'agent', (result) => result as AgentResult<Answer>);
    },

    check(key, given) {
      const commands = given === undefined ? undefined : listOf(given, `The command of flow.check("${key}", …)`);
      const title = (commands ?? world.run.checks).join(', ');
      return operate({ op: 'check', key, input: commands, title }, () => world.check(commands));
    },

    ask(key, question) {
      requireText(question, `The question of flow.ask("${key}", …)`);
      return operate({ op: 'ask', key, input: question, title: question }, async (frame) => {
        const reply = replyTo(frame);
        if (reply === undefined) throw new Asking(frame.key, question);
        return reply;
      });
    },

    stop(why, outcome = 'failed') {
      if (outcome !== 'failed' && outcome !== 'stuck')
        throw new TypeError('flow.stop ends a run as "failed" or as "stuck". To end it well, return.');
      return operations.stop({ outcome, reason: STOPPED, message: String(why ?? 'The workflow stopped the run.') });
    },
  };
}

type Reading<Result> = (result: AgentResult<unknown>, key: string) => Result;

function optionsOf<Call extends object>(given: string | Call, main: string, options: Options, where: string): Call {
  const call = typeof given === 'string' ? { [main]: given } : given;
  if (!isObject(call)) throw new TypeError(`${where} needs a ${main}: some text, or an object with "${main}".`);
  const known = Object.keys(options);
  const unknown = Object.keys(call).find((name) => !known.includes(name));
  if (unknown) throw new TypeError(`${where} has no option "${unknown}". Its options are: ${known.join(', ')}.`);
  requireText((call as Record<string, unknown>)[main], `The ${main} of ${where}`);
  for (const [name, value] of Object.entries(call)) {
    const wanted = options[name];
    if (wanted && value !== undefined && !FITS[wanted](value))
      throw new TypeError(`"${name}" of ${where} must be ${wanted}, but it is ${String(value)}.`);
  }
  return call as Call;
}

function requireText(value: unknown, what: string, mayBeEmpty = false): void {
  if (typeof value !== 'string' || !(mayBeEmpty || value.trim())) throw new TypeError(`${what} must be some text.`);
}

function listOf(given: string | readonly string[], what: string): string[] {
  const list = [given].flat();
  for (const item of list) requireText(item, what);
  return list;
}
