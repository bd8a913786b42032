// An ending says what happened. This is how to go on from it, at the command line and in a conversation.
import type { RunResult } from '../../agent/events/event-schema.ts';
import { couldNotStart } from '../../core/outcome.ts';

/** Where a conversation has nothing, it asks by itself, or the next step is just to speak. */
interface Advice {
  command: string;
  conversation?: string;
}

export function nextCommand(result: RunResult): string | undefined {
  const { run_id: id, outcome, changed_files: files } = result;
  const isHalfDone = files.length > 0 && ['failed', 'stuck', 'cancelled'].includes(outcome);
  const lines = [adviceOn(result)?.command, isHalfDone && `To take its changes back: pawl undo ${id}`];
  return lines.filter(Boolean).join('\n') || undefined;
}

export function withNextInConversation(result: RunResult): RunResult {
  const next = adviceOn(result)?.conversation;
  return next
    ? { ...result, message: `${result.message}${result.message.includes('\n') ? '\n' : ' '}${next}` }
    : result;
}

function adviceOn({ run_id: id, outcome, reason, checks }: RunResult): Advice | undefined {
  const resume = `pawl resume ${id}`;
  switch (reason) {
    case 'question':
      return { command: `Answer with: ${resume} "YOUR ANSWER"` };
    case 'approval_needed':
      return {
        command: `Answer with: ${resume} --allow, or --deny. For more than once, add --for run, project or 15m.`,
      };
    case 'own_check':
    case 'plan_proposed':
      return { command: `To accept it: ${resume} --allow` };
    case 'tests_changed':
      if (outcome !== 'needs_user') return adviceOnOutcome(outcome, resume);
      return { command: `If that is right, accept it with: ${resume} --allow. To send it back, use --deny.` };
    case 'stopped_by_hook':
      return { command: `To go on, give a message: ${resume} "MESSAGE"` };
    case 'settings_changed':
      return { command: `To go on: ${resume}` };
    case 'max_steps':
    case 'max_cost':
    case 'max_time':
    case 'token_budget':
      return { command: `To go on, give a higher --${reason.replace('_', '-')} or a message: ${resume}` };
    case 'no_checks':
      return { command: 'Give a check with --check.', conversation: 'Set one with /check COMMAND.' };
    case 'checks_failed':
      return adviceOnChecks(checks) ?? adviceOnOutcome(outcome, resume);
    case 'already_failing':
      if (outcome !== 'failed') return undefined;
      return { command: `To go on: ${resume} "HINT". If those failures are not the task, add --allow-old-failures.` };
    case 'context_overflow':
      return {
        command: `Give the real window with --context-window, raise it on the server, or give another --model: ${resume}`,
        conversation: 'Set "contextWindow" to the real window, raise it on the server, or try another /model.',
      };
    case 'tool_broken':
      return { command: `Mend the tool, or leave it out with --tools: ${resume}`, conversation: 'Mend it, and go on.' };
    case 'workflow_threw':
    case 'workflow_changed':
    case 'key_reused':
      return { command: `Mend the cause, and go on with: ${resume}`, conversation: 'Mend the cause, and go on.' };
    case 'workflow_stopped':
      return undefined;
    default:
      return adviceOnOutcome(outcome, resume);
  }
}

function adviceOnOutcome(outcome: RunResult['outcome'], resume: string): Advice | undefined {
  switch (outcome) {
    case 'cancelled':
      return { command: `To go on: ${resume}` };
    case 'error':
      return { command: `Once that is put right, go on with: ${resume}` };
    case 'failed':
      return { command: `To go on, give it a hint: ${resume} "HINT"` };
    case 'stuck':
      return {
        command: `To go on, give it a hint or another --model: ${resume} "HINT"`,
        conversation: 'Give it a hint, or try another /model.',
      };
    default:
      return undefined;
  }
}

function adviceOnChecks(checks: RunResult['checks']): Advice | undefined {
  if (checks.some(({ exit_code: exitCode }) => couldNotStart({ exitCode }))) {
    return {
      command: 'Install that program, or resume with another --check.',
      conversation: 'Install that program, or set another check with /check COMMAND.',
    };
  }
  if (!checks.some(({ status }) => status === 'timed_out')) return undefined;
  return {
    command: 'If it needs longer, raise --check-timeout.',
    conversation: 'If it needs longer, raise "checkTimeout" in the settings.',
  };
}
