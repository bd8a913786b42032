// Wiring: gives a workflow its ways to the world.
import { mkdirSync } from 'node:fs';
import { listed } from '../../core/format.ts';
import { CONTINUE, type Continue, type Nudge } from '../../core/guard.ts';
import { type Check, Halt, isSuccess } from '../../core/outcome.ts';
import { takeTurns } from '../../core/timing.ts';
import type { Extension } from '../../loop/extension.ts';
import { describeFailures } from '../../supervisor/verdicts.ts';
import { IN_ONE_PIECE, insistOn, resultOf } from '../../workflows/call-result.ts';
import { enter } from '../../workflows/ledger.ts';
import { notesFolder } from '../../workflows/notes.ts';
import { Asking, type Commission, type World } from '../../workflows/open-flow.ts';
import { fileIn } from '../../workflows/run-file.ts';
import { applyPlan, planUndo } from '../../workspace/undo/undo.ts';
import { isOffered } from '../extensions/offered.ts';
import { rolesFor } from '../extensions/workers.ts';
import { withInherited } from '../parts/run-changes.ts';
import { type Assignment, roleNamed, toolsOf } from '../workers/assignment.ts';
import type { Crew } from '../workers/crew.ts';

const ONE_CALL = 'You are one step of a program. Answer the request directly: you have no tools, and nobody to ask.';

/** `briefing` is what the user's hooks have for the model. */
export async function openWorld({ parent, run, desk, ledger, employ }: Crew, briefing: string): Promise<World> {
  const { setup, assembly } = parent;
  const { roles } = await rolesFor(setup);
  const notes = notesFolder(setup.store, run.id);
  mkdirSync(notes, { recursive: true, mode: 0o700 });
  const tools = toolsOf(parent);
  const asChecks = (commands: readonly string[]): Check[] =>
    commands.map((command) => ({ command, source: 'workflow' }));

  async function takeAllBack(): Promise<void> {
    const [first] = ledger.execution?.operations.values() ?? [];
    const now = await desk.base();
    const { only, conflicts, uncovered } = await withInherited(
      setup,
      assembly.snapshots,
      run.state,
      async (snapshots, history) => {
        const plan = await planUndo(snapshots, history, now, (first?.step ?? 1) - 1);
        return { ...plan, ...(await applyPlan(snapshots, plan)) };
      },
    );
    await desk.look('agent', only);
    const stuck =
      conflicts.length > 0 &&
      `Someone else has changed these too, so they stay: ${listed(conflicts.map(({ path }) => path))}.`;
    for (const gap of [stuck, ...uncovered]) if (gap) await run.warnOnce(`Going back to the start. ${gap}`);
  }

  /** What the user says while a workflow runs goes to each of its calls, at their next request. */
  const inTurn = takeTurns();
  function passOnMessages(): Extension {
    let told = 0;
    async function beforeRequest(): Promise<Continue | Nudge> {
      await inTurn(async () => {
        const known = run.state.asked.length;
        await assembly.parts.hearUser?.(run);
        for (const text of run.state.asked.slice(known)) enter(ledger, { type: 'user_message', text }, run.id);
      });
      const news = ledger.execution?.said.slice(told) ?? [];
      told += news.length;
      return news.length ? { type: 'nudge', text: `The user has added:\n${news.join('\n\n')}` } : CONTINUE;
    }
    return { guard: { beforeRequest } };
  }

  function assignmentOf({ key, task, reply, heldBack, model, shape, isAgent, ...call }: Commission): Assignment {
    const extensions = [passOnMessages(), ...(shape ? [insistOn(shape)] : isAgent ? [] : [IN_ONE_PIECE])];
    const common = { key, name: key, task, reply, heldBack, extensions };
    if (!isAgent)
      return { ...common, model, role: 'llm', instructions: ONE_CALL, tools: [], readOnly: true, checks: [] };
    const { name = 'agent', ...role } = call.worker === undefined ? {} : roleNamed(roles, call.worker);
    const kind: Partial<Assignment> = role;
    const unknown = call.tools?.find((tool) => !tool.startsWith('mcp__') && !tools.some((it) => isOffered([tool], it)));
    if (unknown) throw new Error(`This run has no tool "${unknown}". It has: ${tools.join(', ')}.`);
    const own = run.state.checks.map(({ command, source }) => ({ command, source }));
    return {
      ...kind,
      ...common,
      ...(model && { model, path: undefined }),
      role: name,
      instructions: [call.instructions ?? kind.instructions, briefing].filter(Boolean).join('\n\n'),
      tools: call.tools ?? kind.tools,
      readOnly: call.readOnly ?? kind.readOnly ?? false,
      checks: call.check === true ? own : asChecks([call.check || []].flat()),
      maxFixes: call.maxFixes,
      maxSteps: call.maxSteps,
      notes,
      prepare: call.fromStart ? takeAllBack : undefined,
    };
  }

  return {
    run: {
      id: run.id,
      workspace: setup.workspace,
      checks: run.state.checks.map(({ command }) => command),
      tools,
      maxFixes: setup.settings.maxFixes,
      neverAsks: setup.settings.approve === 'auto',
    },
    file: (name) => fileIn(notes, name),
    watch: (work, { key }) => desk.duringStep(key, ledger.execution?.operations.get(key)?.step ?? 0, work),

    async agent(commission) {
      const report = await employ(assignmentOf(commission)).catch((error) => {
        if (!(error instanceof Halt && error.ending.reason === 'question')) throw error;
        throw new Asking(commission.key, error.ending.message);
      });
      return resultOf(report, commission.shape, run.state.checkpoints.at(-1)?.id ?? '');
    },

    check: (commands) =>
      desk.hold(async () => {
        const results = await assembly.supervision.runAlone(run, commands && asChecks(commands));
        if ('outcome' in results) {
          // A check that may not run has not passed. To end here would pass half a workflow off as a success.
          if (isSuccess(results) && !run.interruption()) return { passed: false, failures: results.message };
          throw new Halt(results);
        }
        const failures = describeFailures(results);
        return { passed: failures === '', failures };
      }),
  };
}
