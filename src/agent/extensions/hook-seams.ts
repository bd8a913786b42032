// Wiring: each event of the hooks, at its seam in the loops.

import { CONTINUE, type Stop } from '../../core/guard.ts';
import type { ToolCall } from '../../core/messages.ts';
import type { Opinion } from '../../core/opinion.ts';
import type { Ending } from '../../core/outcome.ts';
import type { Answer } from '../../extensions/hooks/answers.ts';
import { type ClaudeCall, fromClaude, outcomeOf, toClaude } from '../../extensions/hooks/claude-names.ts';
import { type Hook, hooksFor, type Occasion } from '../../extensions/hooks/fire.ts';
import type { Session } from '../../extensions/hooks/session.ts';
import type { Extension } from '../../loop/extension.ts';
import type { FileWatch } from '../../loop/parts.ts';
import type { Run } from '../../loop/run.ts';
import { SETTINGS_CHANGED } from '../attendance.ts';
import { hasPerson } from '../events/listeners.ts';
import type { Surroundings } from './surroundings.ts';

const MOST_STOP_BLOCKS = 8;
const ESCALATED: Ending['outcome'][] = ['needs_user', 'stuck', 'over_budget'];

/** `halt` is why a hook wants the run to stop, which it does before the next call or request. */
export function hookSeams(around: Surroundings, session: Session, hooks: readonly Hook[], halt?: string): Extension {
  const { setup, header, environment } = around;
  const { attendance, workspace } = setup;
  /** What the hooks said of each call that has yet to finish. */
  const judged = new Map<string, { opinion?: Opinion; notes: (string | false | undefined)[] }>();
  let compacted: { step: number; answer: Promise<Answer> } | undefined;

  const fire = (run: Run, occasion: Occasion) =>
    session.fire({ signal: run.signal, tell: (message) => run.record({ type: 'warning', message }), ...occasion });
  const about = ({ id }: ToolCall, { names, input }: ClaudeCall) => ({
    tool_name: names[0] ?? '',
    tool_input: input,
    tool_use_id: id,
  });

  function stop(): Stop | undefined {
    if (halt === undefined) return undefined;
    const message = `A hook stopped the run: ${halt}`;
    return { type: 'stop', ending: { outcome: 'needs_user', reason: 'stopped_by_hook', message } };
  }

  /** What the hooks change meanwhile is the run's own work. */
  async function watched(run: Run, files: FileWatch, work: () => Promise<Answer>) {
    await files.before(run, { type: 'other' });
    const answer = await work();
    return { ...answer, reverted: await files.after(run, { type: 'other' }) };
  }

  function notify({ outcome, reason, message }: Ending): void {
    const type = reason === 'approval_needed' ? 'permission_prompt' : 'idle_prompt';
    const told = { run_id: header.id, outcome, reason, message: around.redaction.text(message) };
    session.notify([type, outcome], { notification_type: type, title: 'Pawl', ...told });
  }

  return {
    guard: {
      beforeRequest() {
        const text = halt === undefined && session.context.splice(0).join('\n\n');
        return stop() ?? (text ? { type: 'nudge', text: `From the user's hooks:\n${text}` } : CONTINUE);
      },
    },

    async objectToMessage(prompt, signal) {
      const answer = await session.fire({ event: 'UserPromptSubmit', input: { prompt }, signal });
      const objection = answer.block ?? answer.halt;
      if (!objection && answer.context) session.context.push(answer.context);
      return objection && `A hook blocked this message, so the model has not seen it. ${objection}`;
    },

    async reviseCall(run, made) {
      const call = toClaude(made, workspace);
      const answer = call && !halt ? await fire(run, { event: 'PreToolUse', call, input: about(made, call) }) : {};
      const { block, ask, allows, updatedInput, context } = answer;
      halt ??= answer.halt;
      if (halt) return { refusal: 'Not run: a hook stopped the run.' };
      if (block)
        return { refusal: [`A hook of the user's blocked this: ${block}`, context].filter(Boolean).join('\n') };
      const isRevised = updatedInput !== undefined && JSON.stringify(updatedInput) !== JSON.stringify(call?.input);
      const opinion: Opinion | undefined = ask ? { type: 'ask', why: ask } : allows ? { type: 'allow' } : undefined;
      judged.set(made.id, { opinion, notes: [isRevised && '[A hook changed the arguments of this call.]', context] });
      return isRevised ? { ...made, arguments: fromClaude(made.name, updatedInput) } : undefined;
    },

    opinionOn: ({ id }) => judged.get(id)?.opinion,

    async afterCall(run, made, _, result, files) {
      const notes = judged.get(made.id)?.notes ?? [];
      judged.delete(made.id);
      const event = result.status === 'ok' ? 'PostToolUse' : 'PostToolUseFailure';
      const call = run.signal.aborted && result.status !== 'ok' ? undefined : toClaude(made, workspace);
      if (call && hooksFor(hooks, { event, call }).length) {
        const input = { ...about(made, call), ...outcomeOf(call, result) };
        const version = async () => result.wrote && (await environment.stat(result.wrote.path))?.version;
        const written = await version();
        const answer = await watched(run, files, () => fire(run, { event, call, input }));
        halt ??= answer.halt;
        const rewritten =
          written !== (await version()) && '[A hook then rewrote this file. Read it before you edit it.]';
        notes.push(
          rewritten,
          answer.reverted,
          answer.block && `A hook of the user's objects: ${answer.block}`,
          answer.context,
        );
      }
      return notes.filter(Boolean).join('\n');
    },

    async objectToClaim(run, files) {
      if (hooksFor(hooks, { event: 'Stop' }).length === 0 && session.processes.isSettled()) return undefined;
      const blocks = run.state.told.objection ?? 0;
      const input = { stop_hook_active: blocks > 0, last_assistant_message: run.state.answer };
      const answer = await watched(run, files, () =>
        fire(run, { event: 'Stop', input }).finally(() => session.processes.settle(run.signal)),
      );
      if (answer.halt) await run.warnOnce(`A Stop hook lets the turn end: ${answer.halt}`);
      if (!answer.block || answer.halt) return undefined;
      if (blocks < MOST_STOP_BLOCKS)
        return [`A hook of the user's says that you are not done: ${answer.block}`, answer.reverted].join('\n').trim();
      await run.warnOnce(`A Stop hook has blocked ${blocks} times, so it is overridden. It says: ${answer.block}`);
      return undefined;
    },

    async facts(run) {
      const step = run.state.steps;
      const occasion = { event: 'SessionStart', names: ['compact'], input: { source: 'compact' } } as const;
      // One compaction may try several cuts.
      if (compacted?.step !== step) compacted = { step, answer: fire(run, occasion) };
      const { context } = await compacted.answer;
      return context ? [`From the user's hooks:\n${context}`] : [];
    },

    onQuestion({ action, why }) {
      if (hasPerson(setup)) notify({ outcome: 'needs_user', reason: 'approval_needed', message: `${action}? ${why}.` });
    },

    async onEnd(_, ending) {
      // A compaction ends as the turn before it did.
      const isNews = ending.reason !== SETTINGS_CHANGED.reason && attendance?.errand?.type !== 'compact';
      if (isNews && ESCALATED.includes(ending.outcome)) notify(ending);
    },
  };
}
