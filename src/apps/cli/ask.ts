// Questions for the person at the terminal.
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { isatty, ReadStream } from 'node:tty';
import type { Answer, Question } from '../../core/guard.ts';
import { indented } from '../common/text.ts';
import { stderr } from './terminal.ts';

const TERMINAL = '/dev/tty';

/** Gives the line that was typed, in lower case; undefined at the end of input or once the signal is aborted. */
export type Prompt = (question: string, signal: AbortSignal) => Promise<string | undefined>;

export const isYes = (typed: string | undefined) => typed === 'y' || typed === 'yes';

/** Undefined where nobody is there. Standard input that carried the task is spent, but the terminal may remain. */
export function findPrompt(isStdinSpent: boolean): Prompt | undefined {
  if (!isatty(2) || !(isatty(0) || isStdinSpent)) return undefined;
  try {
    closeSync(openSync(TERMINAL, 'r'));
  } catch {
    return undefined;
  }
  return async (question, signal) => {
    // Open only while asking: an open terminal swallows what is typed, and keeps the process from exiting.
    const input = new ReadStream(openSync(TERMINAL, 'r'));
    try {
      return await readLine(input, question, signal);
    } finally {
      input.destroy();
    }
  };
}

async function readLine(input: ReadStream, question: string, signal: AbortSignal): Promise<string | undefined> {
  if (signal.aborted) return undefined;
  // Left in the terminal's own line mode, so that Ctrl+C is a signal here as everywhere else.
  const lines = createInterface({ input, terminal: false, signal });
  // What was typed before the question appeared is not an answer to it.
  await new Promise((resume) => setTimeout(resume, 20));
  stderr.endLine();
  stderr.write(`${question} `, 'bold');
  const isOver = input.readableEnded || signal.aborted;
  const [answer] = isOver ? [] : await Promise.race([once(lines, 'line'), once(lines, 'close')]);
  lines.close();
  if (answer !== undefined) stderr.lineEnded();
  return typeof answer === 'string' ? answer.trim().toLowerCase() : undefined;
}

const GRANT_MINUTES = 15;
const ONCE: Record<string, Answer> = { y: true, yes: true, n: false, no: false };
const LONGER: Record<string, Answer> = { m: { minutes: GRANT_MINUTES }, r: { for: 'run' }, p: { for: 'project' } };

const REMEMBERED: Record<string, Answer> = { ...ONCE, y: { for: 'project' }, yes: { for: 'project' }, o: true };

function choicesFor(rules: readonly string[], isAboutOutcome: boolean): [string, Record<string, Answer>] {
  if (!rules.length) return [isAboutOutcome ? '[y]es, [n]o:' : 'Allow? [y]es once, [n]o:', ONCE];
  if (isAboutOutcome) return ['[y]es, and remember that for this project; just this [o]nce; [n]o:', REMEMBERED];
  const longer = `for ${GRANT_MINUTES} [m]inutes, this [r]un, this [p]roject`;
  return [`Allow? [y]es once, [n]o, ${longer}:`, { ...ONCE, ...LONGER }];
}

export function createApprover(prompt: Prompt) {
  return async ({ action, detail, why, rules, accepts }: Question, signal: AbortSignal): Promise<Answer> => {
    stderr.line(`${action}? ${why}.`, 'yellow');
    // Whole: nobody can approve what they were not shown.
    stderr.line(indented(detail, '  | '));
    if (rules.length && !accepts) stderr.line(`For more than once, this is what you grant: ${rules.join(', ')}`, 'dim');
    const [choices, meanings] = choicesFor(rules, accepts !== undefined);
    const answers = new Map(Object.entries(meanings));
    while (true) {
      const typed = await prompt(choices, signal);
      const answer = typed === undefined ? false : answers.get(typed);
      if (answer !== undefined) return answer;
    }
  };
}
