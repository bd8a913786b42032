// How a workflow's call is held to a usable answer, and what the workflow gets of its worker's report.
import { CONTINUE } from '../core/guard.ts';
import { isSuccess } from '../core/outcome.ts';
import type { Report } from '../core/tree.ts';
import type { Extension } from '../loop/extension.ts';
import type { Shape } from './answers.ts';
import type { AgentResult } from './flow.ts';

const MOST_CORRECTIONS = 2;

/** After a reply that was cut off, the loop asks for the rest, which alone would pass for the answer. */
export const IN_ONE_PIECE: Extension = {
  guard: {
    beforeRequest: ({ answer, isPaused }) =>
      answer && !isPaused
        ? { type: 'nudge', text: 'Only your last reply is used, so give the whole answer again, in one that fits.' }
        : CONTINUE,
  },
};

export const insistOn = (shape: Shape): Extension => ({
  async objectToClaim({ state }) {
    const read = await shape.read(state.answer);
    if ('value' in read || (state.told.objection ?? 0) >= MOST_CORRECTIONS) return undefined;
    return `Your answer does not fit the schema: ${read.problem}. Give it again, as JSON that does.`;
  },
});

export async function resultOf(
  report: Report,
  shape: Shape | undefined,
  filesId: string,
): Promise<AgentResult<unknown>> {
  const { ending, answer, changedFiles, failures = '', trace = [], leftIn } = report;
  const read = isSuccess(ending) ? await shape?.read(answer) : undefined;
  const misfit = read && 'problem' in read && `Its answer does not fit the schema: ${read.problem}`;
  const left = leftIn && changedFiles.length > 0 ? ` Its changes were not merged, and are in ${leftIn}` : '';
  return {
    ok: isSuccess(ending) && !misfit,
    ...(misfit
      ? { outcome: 'failed', reason: 'bad_answer', message: misfit }
      : { ...ending, message: ending.message + left }),
    answer,
    ...(read && 'value' in read && read),
    changedFiles: leftIn ? [] : changedFiles,
    failures,
    trace,
    filesId,
  };
}
