// A call, a check or a command: one line, and below it as much as matters.
import { count } from '../../../core/format.ts';
import { isObject, parseJson } from '../../../core/json.ts';
import type { PlanItem } from '../../../core/plan.ts';
import { failuresAmong } from '../../common/steps.ts';
import { clipTo } from '../screen/width.ts';
import { renderChange } from './diff.ts';
import { beside, DOT, folded, harmless, harmlessLine, type Look, withEnd, wrapped } from './layout.ts';
import type { Step } from './state.ts';

const MARKS = { good: ['✓', 'green'], bad: ['✗', 'red'], neutral: ['○', 'yellow'] } as const;

export function headline(mark: string, name: string, subject: string, notes: string[], look: Look): string {
  const start = `${mark} ${look.styles.bold(harmlessLine(name))} ${harmlessLine(subject)}`.trimEnd();
  return withEnd(start, notes.map((note) => look.styles.dim(DOT) + note).join(''), look.width);
}

/** As a terminal would leave them: a carriage return starts its line again. */
export const linesOfOutput = (output: string) =>
  output.trim()
    ? output
        .trimEnd()
        .split('\n')
        .map((line) => line.split('\r').findLast(Boolean) ?? '')
    : [];

export function underBar(look: Look, fill: (look: Look) => string[]): string[] {
  const bar = `  ${look.styles.dim('│')} `;
  return beside(bar, look.width, (width) => fill({ ...look, width }), bar);
}

export const clippedLines = (lines: string[], look: Look) =>
  lines.map((line) => look.styles.dim(clipTo(harmless(line.slice(0, 1000)), look.width)));

export const describeProgress = (plan: PlanItem[]) =>
  `${plan.filter(({ status }) => status === 'done').length} of ${plan.length} done`;

export function renderPlan(plan: PlanItem[], { styles, width }: Look): string[] {
  return plan.map(({ text, status }) => {
    const words = harmlessLine(text);
    const row = { done: styles.dim(`✓ ${words}`), in_progress: styles.bold(`▸ ${words}`), pending: `○ ${words}` }[
      status
    ];
    return clipTo(`  ${row}`, width);
  });
}

function renderOutput({ output, shownLines, gist, name }: Step, look: Look): string[] {
  if (look.place === 'pager') return linesOfOutput(output).flatMap((line) => wrapped(line, [], look, 'edge'));
  if (gist) return clippedLines(gist.map(harmlessLine), look);
  const lines = shownLines ? linesOfOutput(output) : [];
  const hidden = lines.length > shownLines + 1 ? lines.length - shownLines : 0;
  // An error's reason is often one long line, so each gets a few rows.
  const rows = lines.slice(hidden).flatMap((line) => {
    const most = 3 * Math.max(look.width, 40);
    return wrapped(line.length > most ? `${line.slice(0, most)}…` : line, name === '!' ? [] : ['dim'], look);
  });
  const failures = clippedLines(failuresAmong(lines.slice(0, hidden)), look);
  return hidden ? [...failures, folded(count(hidden, 'earlier line'), look), ...rows] : rows;
}

/** Those that the headline, the diff or the plan does not show in full. */
function renderArguments(step: Step, look: Look): string[] {
  if (look.place !== 'pager' || step.change || step.plan) return [];
  const text = step.arguments ?? JSON.stringify({ [step.isTask ? 'task' : 'command']: step.subject });
  const args = parseJson(text);
  const isShown = (value: unknown) => value === step.subject && step.subject.length < look.width / 2;
  const named = Object.entries(isObject(args) ? args : { arguments: text }).filter(([, value]) => !isShown(value));
  const lines = named.map(([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`);
  return lines.flatMap((line) =>
    beside('  ', look.width, (width) => wrapped(line, ['dim'], { ...look, width }, 'edge')),
  );
}

export function renderStep(step: Step, look: Look): string[] {
  const { change, plan, verdict } = step;
  // The ending gives its reason or its question.
  if (step.name === 'stop' && verdict === 'good' && look.place !== 'pager') return [];
  const { styles } = look;
  const [mark, colour] = MARKS[verdict];
  const sizes = change ? [`${styles.green(`+${change.added}`)} ${styles.red(`-${change.removed}`)}`] : [];
  const notes = [...(plan ? [describeProgress(plan)] : []), ...step.notes].map(styles.dim);
  // While it has open items, the plan is among the live rows.
  const isPlanShown = plan && (look.place !== 'inline' || plan.every(({ status }) => status === 'done'));
  return [
    headline(styles[colour](mark), step.name, step.subject, [...sizes, ...notes], look),
    ...renderArguments(step, look),
    ...(change ? beside('  ', look.width, (width) => renderChange(change, { ...look, width })) : []),
    ...(isPlanShown ? renderPlan(plan, look) : underBar(look, (inner) => renderOutput(step, inner))),
  ];
}
