// What `run`, `resume` and `fork` share: who is asked, what is printed, and the exit code.

import type { AgentEvent, RunResult } from '../../agent/events/event-schema.ts';
import { hasProgram, type Setup } from '../../agent/setup.ts';
import { MIB } from '../../core/format.ts';
import type { ToolCall } from '../../core/messages.ts';
import { EXIT_CODES } from '../../core/outcome.ts';
import { abortOnSignals } from '../common/signals.ts';
import type { Prompt } from './ask.ts';
import { printNextStep, printResult } from './describe.ts';
import type { Flags } from './flags.ts';
import { createProgress } from './progress.ts';
import { keepHeapSmall } from './small-heap.ts';
import { createTeamLog } from './team-log.ts';
import { printJson, stderr, stdout } from './terminal.ts';

/** With --json these still go to stderr, for whoever is watching. */
const NEWS = new Set(['warning', 'retry', 'progress', 'model_changed']);
/** Nothing is lost without these, so they are dropped when the reader falls behind. */
const LIVE_ONLY = new Set(['text_delta', 'reasoning_delta', 'tool_output', 'progress']);

interface Session {
  flags: Flags;
  setup: Setup;
  /** For when the user has come to trust the project's settings. */
  setUpAgain(): Setup;
  isStdinSpent: boolean;
  waiting?: readonly ToolCall[];
  work(setup: Setup, signal: AbortSignal): Promise<RunResult>;
}

/** Gives the exit code. */
export async function runHeadless(session: Session): Promise<number> {
  const { flags, setup: first, setUpAgain, isStdinSpent, waiting, work } = session;
  keepHeapSmall();
  const signal = abortOnSignals();
  const mayAsk = first.settings.approve !== 'auto' || !first.model;
  const asking = mayAsk ? await import('./ask.ts') : undefined;
  const prompt = asking?.findPrompt(isStdinSpent);
  const setup = (await comesToTrust(first, flags, prompt, signal)) ? setUpAgain() : first;
  setup.model ??= await (await import('./offer-embedded.ts')).offerEmbedded(setup.folders.data, prompt, signal);
  setup.onApproval = prompt && asking?.createApprover(prompt);
  setup.onEvent = flags.has('json') ? jsonListener() : createProgress(waiting);
  if (!flags.has('json')) setup.onTeamEvent = createTeamLog(stderr).tell;
  // Stdout is the result's. A workflow or a tool module may print too.
  console.log = console.info = console.debug = (...parts) => console.error(...parts);

  const result = await (setup.settings.workflow
    ? (await import('./host-workflow.ts')).hostWorkflow(setup.workspace, signal, (signal) => work(setup, signal))
    : work(setup, signal));
  const isMissingCheck = result.outcome === 'unverified' && setup.settings.requireCheck;
  const exitCode = isMissingCheck ? EXIT_CODES.failed : EXIT_CODES[result.outcome];
  if (!flags.has('json')) printAnswer(result, !hasProgram(setup));
  if (!flags.has('json') || exitCode !== 0) {
    printResult(stderr, result);
    await printNextStep(stderr, result, setup.store);
  }
  if (isMissingCheck) stderr.line('A check is required, so this counts as a failure.', 'red');
  return exitCode;
}

async function comesToTrust(setup: Setup, flags: Flags, prompt: Prompt | undefined, signal: AbortSignal) {
  if (flags.has('trust')) return (await import('./trust.ts')).rememberTrust(setup).then(() => true);
  return prompt !== undefined && (await import('./trust.ts')).askForTrust(setup, prompt, signal);
}

function jsonListener(): (event: AgentEvent) => void {
  const showProgress = createProgress();
  process.once('exit', () => process.stdout.uncork());
  return (event) => {
    stdout.gather();
    if (NEWS.has(event.type)) showProgress(event);
    if (!LIVE_ONLY.has(event.type) || stdout.backlogBytes() < MIB) printJson(event);
  };
}

function printAnswer({ answer }: RunResult, hasStreamed: boolean): void {
  // On a shared terminal, what has just streamed by need not come twice.
  if (answer.trim() && !(hasStreamed && stdout.isTerminal() && stderr.isTerminal())) stdout.line(answer.trim());
}
