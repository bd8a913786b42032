// How a new run begins: its prompt and its task.
import { PLANNING, systemPrompt } from '../../context/prompt.ts';
import type { PromptParts } from '../../core/events.ts';
import type { RunHeader } from '../../core/store.ts';
import { loadInstructions } from '../../extensions/instructions.ts';
import { admit, afterMessage, asHeard } from '../../loop/hear-user.ts';
import { createHistory } from '../../loop/history.ts';
import { newTrail } from '../../loop/trail.ts';
import { checksFor, type Setup } from '../setup.ts';
import type { Opening } from './opening.ts';

export function newOpening(setup: Setup, task: string, header: RunHeader): Opening {
  const { workspace, folders, store, attendance, isPlanning, duty } = setup;
  const checks = checksFor(setup);

  const begin: Opening['begin'] = async (run, { terms, model, walls, redaction, scope, parts }) => {
    await admit(run, parts, task);
    const { instructions: found, warnings } = loadInstructions(duty?.top.workspace ?? workspace, folders.config);
    const instructions = found.map(({ source, text }) => ({ source, text: redaction.text(text) }));
    const { platform } = process;
    const needsCheck = terms.tools.some(({ name }) => name === 'propose_check');
    const paragraphs = [duty?.instructions, ...parts.extensions.map(({ prompt }) => prompt)];
    const extras = paragraphs.flatMap((paragraph) => (paragraph ? [redaction.text(paragraph)] : []));
    const isBare = (duty && terms.tools.length === 0) || undefined;
    const work = { checks, needsCheck, scope: scope?.globs, extras, isBare };
    const prompt: PromptParts = { workspace, platform, modelReasons: model.reasons, ...work, walls, instructions };
    const { text, images } = asHeard(run, parts, { text: task, images: attendance?.images });
    await run.record({ type: 'run_started', task: text, images, system: systemPrompt(prompt), prompt, ...terms });
    const news = [attendance?.news, isPlanning && PLANNING].filter(Boolean).join('\n');
    if (news) await run.record({ type: 'notice', about: 'news', text: redaction.text(news) });
    await afterMessage(run, parts);
    return warnings;
  };

  return {
    header,
    checks,
    begin,
    history: createHistory(),
    trail: newTrail(),
    openJournal: () => store.create(header),
  };
}
