import type { Chat } from '../../../agent/chat/chat.ts';
import { readState } from '../../../agent/settings/machine-state.ts';
import { withoutCredentials } from '../../../agent/settings/recorded.ts';
import {
  defaultModelIn,
  holdsCredential,
  recentModelsIn,
  usableModels,
} from '../../../agent/settings/remembered-model.ts';
import { splitAddress } from '../../../agent/settings/settings.ts';
import type { Setup } from '../../../agent/setup.ts';
import { usageError } from '../../../core/errors.ts';
import { EFFORTS, type Effort } from '../../../core/model.ts';
import { factsAbout } from '../../../models/facts.ts';
import { describeEmbedded } from '../../../models/local/status.ts';
import { parseModelId } from '../../../models/providers.ts';
import { describeDownload, EMBEDDED } from '../first-run/embedded.ts';
import { guideToModel } from '../first-run/guide.ts';
import { askIfDefault, modelInUse, remember } from '../first-run/remember.ts';
import type { TerminalUi, Ui } from '../ui.ts';
import { type BuiltIn, note, oneOf } from './command.ts';

function shown(named: string): string {
  const { model, baseUrl } = splitAddress(named);
  return baseUrl ? `${model}@${withoutCredentials(baseUrl)}` : model;
}

/** The one in use, the recent ones, and one for each provider whose key is there. */
function modelsAtHand(setup: Setup) {
  const state = readState(setup.folders.data);
  const [current, usual, recent] = [modelInUse(setup), defaultModelIn(state), recentModelsIn(state)];
  const usable = usableModels(setup.folders.data, setup.env);
  return [...new Set([current ?? [], usable].flat())].map((value) => {
    const marks = [value === current && 'in use', value === usual && 'your default'].filter(Boolean).join(', ');
    return { value, label: shown(value), description: marks || (recent.includes(value) ? 'recent' : 'has a key') };
  });
}

async function chooseModel(chat: Chat, ui: Ui, terminal: TerminalUi): Promise<void> {
  const setup = chat.setup();
  const options = [
    ...modelsAtHand(setup),
    { value: 'guide', label: 'Set up another…', description: 'a key, a server, embedded' },
    { value: 'type', label: 'Type a name…', description: 'PROVIDER/NAME[@URL]' },
  ];
  const choice = await terminal.choose({ title: 'Which model?', options });
  if (choice === 'guide') return void (await guideToModel(chat, ui));
  const named = (choice === 'type' ? await terminal.askText({ title: 'PROVIDER/NAME[@URL]' }) : choice)?.trim();
  if (!named) return;
  parseModelId(named);
  const isMoot = named === defaultModelIn(readState(setup.folders.data)) || holdsCredential(named);
  const as = isMoot ? 'recent' : await askIfDefault(named, terminal);
  if (as) await switchTo(named, as, chat, ui);
}

async function switchTo(named: string, as: 'default' | 'recent', chat: Chat, ui: Ui): Promise<void> {
  const before = chat.setup();
  await chat.configure({ model: named });
  // As it was understood: with the address that it inherited, and a file's whole path.
  const inUse = modelInUse(chat.setup()) ?? named;
  note(ui, `The model is ${shown(inUse)}.`);
  const embedded = inUse === EMBEDDED ? await describeEmbedded(before.folders.data) : undefined;
  if (embedded?.downloadBytes) note(ui, describeDownload(embedded));
  await remember(inUse, as, before, ui);
}

export const model: BuiltIn = {
  name: 'model',
  description: 'Change the model',
  argumentHint: '[PROVIDER/NAME] [default]',
  worksWhileBusy: true,
  async run(args, chat, ui) {
    if (args) {
      const typed = args.replace(/(^|\s)default$/, '').trim();
      const named = typed || modelInUse(chat.setup());
      if (!named) throw usageError('No model is set. Name one: /model PROVIDER/NAME default');
      return switchTo(named, typed === args ? 'recent' : 'default', chat, ui);
    }
    if (ui.terminal) return chooseModel(chat, ui, ui.terminal);
    const rows = modelsAtHand(chat.setup()).map(({ label, description }) => [label, description]);
    if (rows.length) ui.print({ type: 'table', title: 'Models', rows });
    note(ui, 'To change it: /model PROVIDER/NAME, or /model PROVIDER/NAME@URL');
  },
};

function effortsOf({ model: id }: Setup): readonly Effort[] {
  if (typeof id !== 'string') return EFFORTS;
  const { provider, name } = parseModelId(id);
  return (provider === 'local' ? undefined : factsAbout(provider, name).efforts) ?? EFFORTS;
}

export const effort: BuiltIn = {
  name: 'effort',
  description: 'Change how hard the model thinks',
  argumentHint: '[LEVEL]',
  worksWhileBusy: true,
  async run(args, chat, ui) {
    const setup = chat.setup();
    const [levels, now] = [effortsOf(setup), setup.settings.effort];
    if (levels.length === 0) throw usageError(`${chat.status().model} has no levels of effort.`);
    const state = `The effort is ${now ?? "the provider's default"}.`;
    if (!args && !ui.terminal) return note(ui, `${state} To change it: /effort ${levels.join(' | ')}`);
    const options = levels.map((value) => ({ value, label: value }));
    const level = args
      ? oneOf(args, levels, 'effort')
      : await ui.terminal?.choose({ title: state, options, initial: Math.max(0, levels.indexOf(now ?? 'medium')) });
    if (!level) return;
    await chat.configure({ effort: level });
    note(ui, `The effort is ${level}.`);
  },
};
