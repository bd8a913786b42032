// The plan strategy asks in words, as any workflow does. In a conversation that question becomes a decision.

import { notesFolder } from '../../workflows/notes.ts';
import { fileIn } from '../../workflows/run-file.ts';
import { PLAN_FILE } from '../../workflows/strategies/plan.ts';
import { describe, fromText } from '../../workflows/strategies/plan-format.ts';
import { aboutSubtasks } from './decisions.ts';
import type { Sitting } from './sitting.ts';
import type { Cue } from './take-turn.ts';

export async function approveSubtasks(sitting: Sitting, signal: AbortSignal): Promise<Cue | undefined> {
  const { store, header, trail } = sitting.thread;
  const file = fileIn(notesFolder(store, header.id), PLAN_FILE);
  const tools = trail.terms?.tools.map(({ name }) => name).filter((name) => name !== 'propose_check') ?? [];
  for (;;) {
    // From the file, since that is what a yes runs.
    const text = file.read();
    const plan = fromText(text, tools);
    const shown = typeof plan === 'string' ? { problem: plan } : { subtasks: describe(plan) };
    const answer = await sitting.ask(aboutSubtasks(shown, { name: PLAN_FILE, text }, file.path), signal);
    if (!answer) return undefined;
    if (answer.value === 'yes' || answer.value === 'no') return { said: { text: answer.value }, isChoice: true };
    if (answer.value === 'change' && answer.text) return { said: { text: answer.text } };
    if (answer.value === 'edit' && answer.text && answer.text !== text.trim()) file.write(`${answer.text}\n`);
  }
}
