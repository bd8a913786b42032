import { type Keeper, openKeeper } from '../../../agent/extensions/memory-keeper.ts';
import { messageOf, PawlError, usageError } from '../../../core/errors.ts';
import { count } from '../../../core/format.ts';
import type { Entry } from '../../../extensions/memory/entry.ts';
import { oneOf } from '../../common/commands/command.ts';
import { IS_OFF, kindOf } from '../../common/commands/memory.ts';
import { editExternally } from '../../common/external-editor.ts';
import { indented } from '../../common/text.ts';
import { FLAGS } from '../command-flags.ts';
import { refuseStray } from '../flag-values.ts';
import { type Flags, parseFlags } from '../flags.ts';
import { printJson, stderr, stdout, warn } from '../terminal.ts';
import { setUpFrom } from '../trust.ts';

/** Long enough to download a model, and to embed all that a run has no time for. */
const SEARCH_MS = 30 * 60_000;
const SEE_HELP = 'See: pawl memory --help';
const AS_A_TASK = 'To send these words as a task, put -- before "memory".';

type Action = (keeper: Keeper, words: string[], flags: Flags) => Promise<void>;

const ACTIONS = {
  async list(keeper, words, flags) {
    if (words.length) throw usageError(`pawl memory list takes no arguments. ${AS_A_TASK}`);
    const isWanted = narrowedBy(flags) ?? (({ kind }: Entry) => kind === 'note' || flags.has('all'));
    const entries = keeper.entries().filter(isWanted);
    print(entries, flags);
    if (entries.length === 0) stderr.line(flags.has('episodes') ? 'No episodes yet.' : 'No notes yet.');
    else if (!flags.has('json') && !flags.has('episodes')) stderr.line(keeper.fileOf(scopeOf(flags)), 'dim');
  },

  async search(keeper, words, flags) {
    const query = words.join(' ').trim();
    if (!query) throw usageError(`pawl memory search needs words to look for. ${SEE_HELP}`);
    const said = new Set<string>();
    const onProgress = ({ message }: { message: string }) => {
      if (!said.has(message)) stderr.line(message, 'dim');
      said.add(message);
    };
    const found = await keeper.search(query, { ms: SEARCH_MS, onProgress }, narrowedBy(flags));
    print(found, flags);
    if (found.length === 0) stderr.line('Nothing in memory matches.');
  },

  add: async (keeper, words, flags) => print([await keeper.add(words.join(' '), scopeOf(flags))], flags),

  async edit(keeper, words, flags) {
    if (words.length > 1) throw usageError(`pawl memory edit takes one id, or none. ${SEE_HELP}`);
    const [old] = keeper.find(words);
    if (old?.kind === 'episode' || flags.has('episodes'))
      throw usageError('An episode cannot be edited, only forgotten.');
    if (!old) return keeper.editAll(scopeOf(flags), editText);
    const text = await editText(`${old.text}\n`);
    if (!text.trim()) throw usageError(`The note is unchanged. To remove it, run: pawl memory forget ${old.id}`);
    print([await keeper.add(text, old.scope, old.id)], flags);
  },

  async forget(keeper, words, flags) {
    if (flags.has('all') === words.length > 0) throw usageError(`pawl memory forget takes ids, or --all. ${SEE_HELP}`);
    const isUnwanted = narrowedBy(flags) ?? (({ scope }: Entry) => scope === 'project');
    const unwanted = words.length ? keeper.find([...new Set(words)]) : keeper.entries().filter(isUnwanted);
    await keeper.forget(unwanted);
    const notes = unwanted.filter(({ kind }) => kind === 'note').length;
    if (flags.has('json')) for (const { id } of unwanted) printJson({ type: 'forgotten', id });
    else stdout.line(`Forgot ${count(notes, 'note')} and ${count(unwanted.length - notes, 'episode')}.`);
  },
} satisfies Record<string, Action>;

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('memory', args, FLAGS.memory);
  const [word = 'list', ...words] = flags.positionals;
  const action = actionNamed(word);
  if (action === 'add') refuseStray(flags, ['episodes'], 'pawl memory list, search and forget');
  if (action !== 'list' && action !== 'forget') refuseStray(flags, ['all'], 'pawl memory list and forget');
  if (flags.has('user') && flags.has('episodes')) throw usageError('Episodes belong to a project. Leave --user out.');
  const setup = await setUpFrom(flags);
  const warnings = new Set(setup.warnings);
  if (setup.settings.memory === false) warnings.add(IS_OFF);
  try {
    await ACTIONS[action](openKeeper(setup, warnings.add.bind(warnings)), words, flags);
  } finally {
    warn(...warnings);
  }
  return 0;
}

function actionNamed(word: string): keyof typeof ACTIONS {
  try {
    return oneOf(word, Object.keys(ACTIONS) as (keyof typeof ACTIONS)[], 'action');
  } catch (error) {
    // As in `pawl memory leak in the parser`.
    throw usageError(`${messageOf(error)} ${AS_A_TASK}`);
  }
}

async function editText(draft: string): Promise<string> {
  const { text, problem } = await editExternally(draft, process.env, new AbortController().signal);
  if (problem) throw new PawlError('environment', `${problem} Nothing was changed.`);
  return text && `${text}\n`;
}

const scopeOf = (flags: Flags) => (flags.has('user') ? 'user' : 'project');

function narrowedBy(flags: Flags): ((entry: Entry) => boolean) | undefined {
  if (flags.has('user')) return ({ scope }) => scope === 'user';
  return flags.has('episodes') ? ({ kind }) => kind === 'episode' : undefined;
}

function print(entries: Entry[], flags: Flags): void {
  for (const entry of entries) {
    const { kind, id, scope, date, run = null, text } = entry;
    if (flags.has('json')) printJson({ type: kind, id, scope, date, run_id: run, text });
    else {
      stdout.line(`${id}  ${date}  ${kindOf(entry)}`, 'bold');
      stdout.line(indented(text, '  '));
    }
  }
}
