// Wiring: the instruction files of the folders below the workspace.
import { resolve } from 'node:path';
import type { Instructions } from '../../core/events.ts';
import { wordsOf } from '../../extensions/in-view.ts';
import { loadFolderInstructions, mayHaveInstructions } from '../../extensions/instructions.ts';
import { standingLimit, standingTexts } from '../../extensions/standing-texts.ts';
import type { Run } from '../../loop/run.ts';
import { isRuledOut } from './read-rules.ts';
import type { OpenExtension } from './surroundings.ts';

const OPENING = 'Follow these instructions when you work in their folder.\n# Instructions from ';
/** Of the limit, for the words around each file. */
const FRAME_SHARE = 0.1;

const told = ({ source, text }: Instructions) => `${OPENING}${source}\n\n${text}`;
const sourceOf = (text: string) => text.slice(OPENING.length).split('\n', 1)[0] ?? '';
const reminder = (text: string) =>
  `${OPENING}${sourceOf(text)}\n\n[There is no room for them here. Read that file before you work there.]`;

export const openFolderInstructions: OpenExtension = async (surroundings) => {
  const { setup, model, environment, redaction } = surroundings;
  const { workspace, env } = setup;
  const settled = new Set<string>();
  const standing = standingTexts(surroundings, {
    textsIn(entry) {
      const words = entry.kind === 'notice' ? wordsOf(entry) : '';
      if (!words.startsWith(`[Pawl] ${OPENING}`)) return [];
      const [, ...rest] = words.split(OPENING);
      return rest.map((text) => OPENING + text.trimEnd()).filter((text) => text !== reminder(text));
    },
    reminder,
  });

  /** Pawl reads the file itself, past the walls and the rules that hold for the model. */
  async function isKeptFromModel(source: string): Promise<boolean> {
    const { realPath } = await import('../../guards/permission/paths.ts');
    const path = realPath(resolve(workspace, source));
    return (await isRuledOut(setup, path)) || environment.confinement?.accessTo(path) === 'hidden';
  }

  async function tell(run: Run, folders: string[]): Promise<void> {
    const texts = standing.all();
    const inPrompt = run.conversation.request().system.matchAll(/(?<=^# Instructions from ).+/gm);
    const sources = [...[...inPrompt].flat(), ...texts.map(sourceOf)];
    const limit = Math.floor(standingLimit(model.contextWindow) * (1 - FRAME_SHARE));
    const room = Math.max(0, limit - texts.join('').length);
    const { instructions, warnings } = loadFolderInstructions(workspace, folders, { known: sources, room, limit });
    for (const { source, text } of instructions) {
      if (!(await isKeptFromModel(source))) standing.add(redaction.text(told({ source, text: text.trim() })));
    }
    for (const warning of warnings) await run.warnOnce(warning);
  }

  return {
    guard: standing.guard,
    async afterCall(run, _, effect) {
      const { foldersWorkedIn, isIgnored } = await import('../../extensions/worked-in.ts');
      const fresh = foldersWorkedIn(effect, workspace).filter((folder) => !settled.has(folder));
      const folders: string[] = [];
      for (const folder of fresh) {
        settled.add(folder);
        if (mayHaveInstructions(folder) && !(await isIgnored(folder, workspace, env))) folders.push(folder);
      }
      if (folders.length > 0) await tell(run, folders);
      return undefined;
    },
  };
};
