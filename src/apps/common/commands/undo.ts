// Looking at the agent's changes, and taking them back.
import type { Undone } from '../../../agent/runs/undo-run.ts';
import { count } from '../../../core/format.ts';
import { indented } from '../text.ts';
import type { Ui } from '../ui.ts';
import { holdModelAndMode } from './carry-over.ts';
import { type BuiltIn, gist, note, terminalFor, warn } from './command.ts';

/** For `pawl undo` too. `redo` is the command that takes an undo back. */
export function describeUndone({ actions, conflicts }: Undone, what: 'undo' | 'redo', redo: string): string {
  const files = count(actions.length, 'file');
  const left = conflicts.length ? ` Settle the conflict${conflicts.length > 1 ? 's' : ''} above by hand.` : '';
  if (actions.length === 0 && left) return `No file was changed.${left}`;
  if (what === 'redo')
    return actions.length ? `Brought back the changes to ${files}.${left}` : 'There is no undo to take back.';
  return actions.length ? `Undid the changes to ${files}.${left} To take that back: ${redo}` : 'Nothing to undo.';
}

function printFiles({ actions, conflicts, uncovered }: Undone, ui: Ui): void {
  if (actions.length) ui.print({ type: 'table', rows: actions.map(({ action, path }) => [action, path]) });
  for (const { path, why, patch } of conflicts) {
    warn(ui, `Conflict in ${path}: ${why}`);
    if (patch) ui.print({ type: 'patch', text: patch });
  }
  if (uncovered.length) warn(ui, `Not covered:\n${indented(uncovered.join('\n'), '  ')}`);
}

export const diff: BuiltIn = {
  name: 'diff',
  description: 'Show what the agent has changed',
  worksWhileBusy: true,
  async run(_, chat, ui) {
    const patch = await chat.diff();
    if (patch.trim()) ui.print({ type: 'patch', text: patch });
    else note(ui, 'The agent has changed nothing.');
  },
};

const takingBack = (name: 'undo' | 'redo', description: string): BuiltIn => ({
  name,
  description,
  async run(_, chat, ui) {
    const undone = await chat[name]();
    printFiles(undone, ui);
    note(ui, describeUndone(undone, name, '/redo'));
  },
});

export const undo = takingBack('undo', "Take back the last turn's changes to files");
export const redo = takingBack('redo', 'Take back the last undo');

export const rewind: BuiltIn = {
  name: 'rewind',
  description: 'Put the files and the conversation back to before a message',
  needsTerminal: true,
  async run(_, chat, ui) {
    const terminal = terminalFor('/rewind', ui);
    const turns = await chat.turns();
    if (turns.length === 0) return note(ui, 'There is no message to go back to.');
    const turn = await terminal.choose({
      title: 'Put the files and the conversation back to before which message?',
      options: turns.toReversed().map((value) => ({ value, label: gist(value.text) || '(an image)' })),
    });
    if (!turn) return;
    const old = chat.status().runId;
    const restore = holdModelAndMode(chat, ui);
    const undone = await chat.rewind(turn);
    await terminal.showConversation('Rewound');
    await restore();
    printFiles(undone, ui);
    const files = undone.actions.length ? `Put back ${count(undone.actions.length, 'file')}.` : 'No file was changed.';
    note(ui, `${files} The conversation as it was is kept: /resume ${old}`);
    terminal.setDraft({ text: turn.text, images: turn.images });
  },
};
