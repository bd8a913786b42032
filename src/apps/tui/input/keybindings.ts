// What each key does, and the user's keybindings.json.
import { join } from 'node:path';
import { readConfigFile } from '../../../agent/settings/config-file.ts';
import { messageOf } from '../../../core/errors.ts';
import { didYouMean } from '../../../core/suggest.ts';
import { type Input, inOrder } from './sequences.ts';

export const ACTIONS = {
  send: [['enter'], 'Send. During a turn, steer it. With no draft, go on with unfinished work'],
  newLine: [['shift+enter', 'ctrl+j'], 'Add a line, as a backslash before Enter does'],
  queue: [['alt+enter'], 'Queue a follow-up for when the turn has ended'],
  takeBack: [['alt+up'], 'Take waiting messages back into the draft'],
  interrupt: [['escape'], 'Interrupt. Twice when idle, rewind'],
  clear: [['ctrl+c'], 'Clear the draft, or interrupt. Twice, quit'],
  quit: [['ctrl+d'], 'Quit, if the draft is empty'],
  expand: [['ctrl+o'], 'Show the conversation with everything unfolded'],
  cycleMode: [['shift+tab'], 'Change the mode: risky, plan, ask, auto'],
  skipCheck: [['ctrl+s'], 'Skip the check that is running'],
  searchHistory: [['ctrl+r'], 'Search earlier messages'],
  externalEditor: [['ctrl+g'], 'Edit the draft in $VISUAL or $EDITOR'],
  pasteImage: [['ctrl+v'], 'Attach the image on the clipboard'],
  suspend: [['ctrl+z'], 'Suspend Pawl, until `fg`'],
} satisfies Record<string, [string[], string]>;

export type Action = keyof typeof ACTIONS;
type Bindings = Partial<Record<Action, string[]>>;

const NAMES = Object.keys(ACTIONS) as Action[];
const NAMED_KEYS =
  'enter|escape|tab|backspace|delete|insert|home|end|pageup|pagedown|up|down|left|right|f[1-9]|f1[0-2]';
/** A key that types a character cannot be bound, or that character could never be typed. */
const KEY_NAME = new RegExp(
  `^(?:(?:ctrl\\+|alt\\+|super\\+|shift\\+)*(?:${NAMED_KEYS})|(?!shift\\+(?:space|.)$)(?:ctrl\\+|alt\\+|super\\+|shift\\+)+(?:space|[!-~]))$`,
);

export interface Keymap {
  actionOf(input: Input): Action | undefined;
  /** The key to name in a hint. */
  keyFor(action: Action): string;
  list(): [keys: string, meaning: string][];
  /** What is wrong with the user's file, none of which then holds. */
  problem?: string;
}

export function loadKeymap(configFolder: string): Keymap {
  const own: Bindings = {};
  try {
    readConfigFile(join(configFolder, 'keybindings.json'), (given) => {
      for (const [name, value] of Object.entries(given as object)) {
        const complaint = bind(own, name, value);
        if (complaint) return { problem: { path: [name], complaint } };
      }
      return { settings: {} };
    });
    return keymapOf(own);
  } catch (error) {
    return { ...keymapOf({}), problem: `${messageOf(error)} The default keys hold.` };
  }
}

/** Gives the complaint, if there is one. */
function bind(bindings: Bindings, name: string, value: unknown): string | undefined {
  const action = NAMES.find((known) => known === name);
  if (!action) return `is not an action.${didYouMean(name, NAMES) || ` The actions are: ${NAMES.join(', ')}.`}`;
  const given = [value].flat();
  if (!given.every((key) => typeof key === 'string')) return 'must be a key or a list of keys, such as "ctrl+x".';
  const keys = given.map((key) =>
    inOrder(
      key
        .trim()
        .replace(/\besc$/i, 'escape')
        .replace(/\breturn$/i, 'enter'),
    ),
  );
  for (const [i, key] of keys.entries()) {
    if (!KEY_NAME.test(key)) return `cannot have "${given[i]}". Name a key such as "ctrl+x", "alt+enter" or "f2".`;
    const rival = NAMES.find((other) => bindings[other]?.includes(key));
    if (rival) return `cannot have "${given[i]}", which "${rival}" has. Keep one.`;
  }
  bindings[action] = keys;
  return undefined;
}

function keymapOf(own: Bindings): Keymap {
  const taken = Object.values(own).flat();
  const keysOf = (action: Action) => own[action] ?? ACTIONS[action][0].filter((key) => !taken.includes(key));
  const actions = new Map(NAMES.flatMap((action) => keysOf(action).map((key) => [key, action] as const)));
  const shown = (action: Action) => keysOf(action).map((key) => key.replace(/escape$/, 'esc'));
  return {
    actionOf: (input) => (input.type === 'key' ? actions.get(input.name) : undefined),
    keyFor: (action) => shown(action)[0] ?? '(no key)',
    list: () =>
      NAMES.flatMap((action) => (keysOf(action).length ? [[shown(action).join(', '), ACTIONS[action][1]]] : [])),
  };
}
