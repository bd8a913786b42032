// What may follow on a command line that is being typed.
import { clip } from '../../../core/format.ts';
import { CHAT_FLAGS, FLAGS } from '../command-flags.ts';
import { type FlagKinds, splitCommand } from '../flags.ts';
import { HELP } from '../help.ts';
import { SCRIPTS } from './scripts.ts';
import { type Candidate, type Offer, plain, runIds, valuesOf } from './values.ts';

const COMMANDS = new Map<string, FlagKinds>(Object.entries(FLAGS));

const ACTIONS: Record<string, string[]> = {
  completion: [...SCRIPTS.keys()],
  mcp: ['add', 'list', 'remove', 'login', 'logout'],
  memory: ['list', 'search', 'add', 'edit', 'forget'],
  permissions: ['list', 'forget'],
  serve: ['token'],
};

/** `line` ends at the cursor. */
export async function complete(line: string): Promise<Offer> {
  const before = wordsOf(line);
  const typed = before.pop() ?? '';
  const offer = await offerFor(before, typed);
  return typeof offer === 'string' ? offer : offer.filter(({ word }) => word.startsWith(typed));
}

async function offerFor(before: string[], typed: string): Promise<Offer> {
  if (before.includes('--')) return [];
  const { name = '', args } = splitCommand(before, [...COMMANDS.keys(), 'help']);
  if (name === 'help') return args.length ? [] : commandNames();
  const own = COMMANDS.get(name);
  const kinds: FlagKinds = { ...(own ?? CHAT_FLAGS), C: 'value', json: 'switch', help: 'switch' };
  const rest = own ? args : before;
  const takesValue = (word = '') => word.startsWith('-') && kinds[word.replace(/^--?/, '')] === 'value';
  const folder = rest.findLast((_, i) => rest[i - 1] === '-C') ?? '.';

  const previous = rest.at(-1) ?? '';
  if (takesValue(previous)) return valuesOf(previous.replace(/^--?/, ''), typed, folder);
  const [lead, flag] = /^--([^=]+)=/.exec(typed) ?? [];
  if (lead && flag) {
    const offer = kinds[flag] === 'value' ? await valuesOf(flag, typed.slice(lead.length), folder) : [];
    return typeof offer === 'string' ? offer : offer.map(({ word, about }) => ({ word: lead + word, about }));
  }
  if (typed.startsWith('-')) return flagNames(own ? name : 'pawl', own ? kinds : { ...kinds, version: 'switch' });

  if (rest.some((word, i) => !word.startsWith('-') && !takesValue(rest[i - 1]))) return [];
  if (!own) return [...commandNames(), { word: 'help' }];
  if (ACTIONS[name]) return plain(ACTIONS[name]);
  return own.last && !rest.includes('--last') ? runIds(typed, folder) : [];
}

/** The words after the program's name, unquoted. The last is the one being typed, which may be empty. */
function wordsOf(line: string): string[] {
  // The mark keeps an empty last word.
  const written = `${line}\0`.match(/(?:\\.|'[^']*'?|"(?:\\.|[^"\\])*"?|[^\s'"\\])+/gs) ?? [];
  const words = written.map((word) =>
    word.replace(/\\(.)|'([^']*)'?|"((?:\\.|[^"\\])*)"?/gs, '$1$2$3').replace('\0', ''),
  );
  return words.slice(words.findIndex((word) => !/^\w+=/.test(word)) + 1);
}

const commandNames = (): Candidate[] =>
  [...COMMANDS.keys()].map((word) => ({ word, about: aboutIn(HELP.pawl, `pawl ${word}`) }));

function flagNames(topic: string, kinds: FlagKinds): Candidate[] {
  const help = [HELP[topic as keyof typeof HELP], HELP.pawl, HELP.run].join('\n');
  return Object.keys(kinds)
    .map((flag) => (flag.length > 1 ? `--${flag}` : `-${flag}`))
    .map((word) => ({ word, about: aboutIn(help, word) }));
}

/** The first sentence that the help has for a command or a flag. */
function aboutIn(help: string, term: string): string | undefined {
  const about = new RegExp(`^  (?:-\\w, )?${term}(?: \\S+)? {2,}([^-\\s].*)`, 'm').exec(help)?.[1];
  return about && clip(about.split('. ')[0] ?? '', 80).replace(/,$/, '…');
}
