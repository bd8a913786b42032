// A run that was told to change course and did not: first a stronger model, then the user.

import type { Ending } from '../core/outcome.ts';
import { wayOut } from '../core/way-out.ts';
import { handOver } from '../loop/models.ts';
import type { LoopParts } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import { keepGoingQuestion } from './questions.ts';

export async function escalate(run: Run, parts: LoopParts, stuck: Ending, hasPerson: boolean): Promise<boolean> {
  let news: string;
  if (!run.state.hasEscalated && (await handOver(run, parts, 'stronger', stuck.message))) {
    news = 'You take over from another model, which was stuck.';
  } else if (hasPerson && (await run.ask(keepGoingQuestion(stuck))) === 'allowed') {
    news = 'You were stuck, and the user lets you go on.';
  } else return false;
  const advice = `Take another approach. If there is none, ${wayOut(run.state.activity)}: that beats faking a pass.`;
  await run.record({ type: 'notice', about: 'news', text: `${news} ${stuck.message}\n${advice}` });
  return true;
}
