// Runs a workflow from its top, to its end or to a pause.
import { messageOf } from '../core/errors.ts';
import type { Ending } from '../core/outcome.ts';
import type { FlowEvent } from '../core/tree.ts';
import type { Run } from '../loop/run.ts';
import type { Workflow } from './flow.ts';
import type { Execution, Ledger } from './ledger.ts';
import { Asking, openFlow, type World } from './open-flow.ts';
import { asRecorded, openOperations, type Recording, STOPPED } from './operations.ts';

/** Of a long conversation, a workflow is told the first message and the latest. */
const MOST_MESSAGES = 5;

export interface Program {
  /** A strategy's name, or a file's path. */
  name: string;
  workflow: Workflow;
  sha256?: string;
  /** Its own code changes no file in the workspace. To run it again does no harm, so a resume after a failure does. */
  isStrategy: boolean;
}

export interface Stage extends Pick<Recording, 'placeless'> {
  run: Run;
  ledger: Ledger;
  world: World;
  /** Into the journal and the ledger. */
  record(event: FlowEvent): Promise<void>;
  redact(text: string): string;
  /** The run's last ending. */
  before?: Ending;
}

/** Undefined where the workflow has returned, and the checks are to decide. */
export async function runWorkflow({ name, workflow, sha256, isStrategy }: Program, stage: Stage) {
  const { run, ledger, record, redact, before } = stage;
  const last = ledger.execution?.name === name ? ledger.execution : undefined;
  const hasFailed = before?.outcome === 'failed' || before?.outcome === 'stuck';
  if (last?.isOver && ledger.asked.length === ledger.heard && !(isStrategy && hasFailed)) {
    return before?.reason === STOPPED ? before : undefined;
  }
  const isResumed = (last && !last.isOver) || undefined;
  const task = last && isResumed ? last.task : taskOf(ledger.asked, run.state.answer);
  await record({ type: 'workflow_started', name, task, sha256, isResumed, isStrategy: isStrategy || undefined });

  const execution = ledger.execution as Execution;
  const operations = openOperations({ run, execution, record, redact, placeless: stage.placeless, isStrategy });
  const flow = openFlow(stage.world, operations, execution);
  let end: { answer: string } | { error: unknown } | undefined;
  async function toItsEnd() {
    const result = await workflow(flow, task);
    operations.requireAwaited();
    const answer = asRecorded(result, 'What it returned', String);
    return { answer: typeof answer === 'string' ? answer : (JSON.stringify(answer) ?? '') };
  }
  void toItsEnd()
    .catch((error: unknown) => ({ error }))
    .then((how) => {
      end = how;
      operations.wake();
    });
  await operations.rest(() => end !== undefined);

  const halt = operations.halt();
  if (halt?.ending.reason === STOPPED) {
    const message = redact(halt.ending.message);
    await record({ type: 'workflow_finished', answer: message, isStopped: true });
    return { ...halt.ending, message };
  }
  if (end && 'error' in end) {
    const error = redact(describe(end.error, name));
    await record({ type: 'workflow_finished', answer: '', error, retry: operations.behind(end.error) });
    const message = `The workflow threw: ${error}\nFinished steps are kept.`;
    return { outcome: 'error', reason: 'workflow_threw', message } as Ending;
  }
  const interruption = run.interruption();
  if (interruption) return interruption;
  if (halt instanceof Asking) {
    const question = redact(halt.ending.message);
    await record({ type: 'flow_waiting', key: halt.key, question });
    return { ...halt.ending, message: question };
  }
  if (halt) throw halt;
  await record({ type: 'workflow_finished', answer: redact(end?.answer ?? '') });
  return undefined;
}

function taskOf([first = '', ...later]: readonly string[], lastAnswer: string): string {
  if (later.length === 0) return first;
  const earlier = [first, ...later.slice(-MOST_MESSAGES, -1)].join('\n\n');
  const answered = lastAnswer && `The last answer to that was:\n${lastAnswer}`;
  return [`Earlier, the user asked:\n${earlier}`, answered, `Now the user says:\n${later.at(-1)}`]
    .filter(Boolean)
    .join('\n\n');
}

/** With the place in the workflow's own file, where the stack names one. */
function describe(error: unknown, file: string): string {
  const lines = error instanceof Error && file.startsWith('/') ? (error.stack?.split('\n') ?? []) : [];
  const frame = lines.find((line) => /^\s+at /.test(line) && line.includes(file));
  const line = frame && /:(\d+):\d+\)?$/.exec(frame)?.[1];
  return line ? `${messageOf(error)} (${file}:${line})` : messageOf(error);
}
