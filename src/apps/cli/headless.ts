// What `run`, `resume` and `fork` share: their flags, who is asked, what is printed, and the exit code.

import type { AgentEvent, RunResult } from '../../agent/events/event-schema.ts';
import type { AgentOptions } from '../../agent/options.ts';
import { settingsFromFlags, VALUE_FLAGS } from '../../agent/settings/from-text.ts';
import { hasProgram, type Setup } from '../../agent/setup.ts';
import { usageError } from '../../core/errors.ts';
import { MIB } from '../../core/format.ts';
import type { ToolCall } from '../../core/messages.ts';
import { EXIT_CODES } from '../../core/outcome.ts';
import { abortOnSignals } from '../common/signals.ts';
import { printResult } from './describe.ts';
import type { FlagKinds, Flags } from './flags.ts';
import { createProgress } from './progress.ts';
import { createTeamLog } from './team-log.ts';
import { printJson, stderr, stdout } from './terminal.ts';

export const RUN_FLAGS: FlagKinds = {
  ...Object.fromEntries(Object.keys(VALUE_FLAGS).map((flag) => [flag, 'value'])),
  check: 'value',
  'no-check': 'switch',
  'require-check': 'switch',
  'allow-test-changes': 'switch',
  'allow-old-failures': 'switch',
  review: 'switch',
  'after-edit': 'value',
  scope: 'value',
  trust: 'switch',
};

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
  const signal = abortOnSignals();
  const mayAsk = first.settings.approve !== 'auto' || !first.model;
  const asking = mayAsk ? await import('./ask.ts') : undefined;
  const prompt = asking?.findPrompt(isStdinSpent);
  const needsTrust = flags.has('trust') || prompt !== undefined;
  const isNowTrusted =
    needsTrust && (await (await import('./trust.ts')).settleTrust(first, flags.has('trust') || prompt, signal));
  const setup = isNowTrusted ? setUpAgain() : first;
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
  if (!flags.has('json') || exitCode !== 0) printResult(stderr, result);
  if (isMissingCheck) stderr.line('A check is required, so this counts as a failure.', 'red');
  return exitCode;
}

export function optionsOf(flags: Flags): AgentOptions & { requireCheck?: boolean } {
  const checks = flags.values('check');
  if (checks.length && flags.has('no-check')) throw usageError('Give --check or --no-check, not both.');
  if (checks.some((check) => !check.trim()))
    throw usageError('--check needs a command. For no checks, use --no-check.');
  return {
    ...settingsFromFlags(flags.value),
    checks: checks.length || flags.has('no-check') ? checks : undefined,
    requireCheck: flags.has('require-check') || undefined,
    allowTestChanges: flags.has('allow-test-changes') || undefined,
    allowOldFailures: flags.has('allow-old-failures') || undefined,
    review: flags.has('review') || flags.has('review-model') || undefined,
    afterEdit: listIn(flags, 'after-edit'),
    scope: listIn(flags, 'scope'),
    trust: flags.has('trust'),
  };
}

function listIn(flags: Flags, name: string): string[] | undefined {
  if (flags.values(name).some((value) => !value.trim())) throw usageError(`--${name} needs a value.`);
  return flags.has(name) ? flags.values(name) : undefined;
}

function jsonListener(): (event: AgentEvent) => void {
  const showProgress = createProgress();
  return (event) => {
    if (NEWS.has(event.type)) showProgress(event);
    if (!LIVE_ONLY.has(event.type) || stdout.backlogBytes() < MIB) printJson(event);
  };
}

function printAnswer({ answer }: RunResult, hasStreamed: boolean): void {
  // On a shared terminal, what has just streamed by need not come twice.
  if (answer.trim() && !(hasStreamed && stdout.isTerminal() && stderr.isTerminal())) stdout.line(answer.trim());
}
