import { parseArgs } from 'node:util';
import { usageError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';

export type FlagKinds = Record<string, 'switch' | 'value'>;

export const EVERYWHERE: FlagKinds = { C: 'value', json: 'switch' };

export interface Flags {
  has(name: string): boolean;
  /** Of a repeated flag, the last. */
  value(name: string): string | undefined;
  values(name: string): string[];
  positionals: string[];
}

/**
 * Finds the subcommand, which flags may come before. Failing that, the word that stands where one should.
 * A flag that is not among `kinds` may or may not take the word after it. After `--` there is no subcommand.
 */
export function splitCommand(
  argv: string[],
  commands: string[],
  kinds: FlagKinds = {},
): { name: string | undefined; args: string[] } {
  const known = { ...EVERYWHERE, ...kinds };
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const at = argv.slice(0, end).findIndex((word, i) => {
    const flag = /^--?([^=]+)$/.exec(argv[i - 1] ?? '')?.[1];
    const kind = flag === undefined ? 'switch' : known[flag];
    return !word.startsWith('-') && kind !== 'value' && (kind === 'switch' || commands.includes(word));
  });
  return { name: argv[at], args: argv.filter((_, i) => i !== at) };
}

/** Words that tasks begin with, though each is close to the name of a subcommand. */
const ORDINARY =
  /^(?:how|now|who|why|work|for|form|sort|port|turn|tune|prune|rerun|reuse|rename|replace|reply|relay|repeat|assume|docker|refactor|factor|slow|shut|stop|drop|grow|throw|and|add|app|under|redo|into|if|fix|find|fill|list|lift|dig|hello|hey)$/i;

/** The subcommands of other programs. Alone, and with no conversation before it, none of them is a task. */
const ELSEWHERE = new Map([
  ['redo', 'pawl undo --redo'],
  ['receipt', 'pawl show --receipt'],
  ['continue', 'pawl --continue'],
  ['version', 'pawl --version'],
  ...['status', 'log', 'history', 'list', 'ls'].map((word) => [word, 'pawl runs'] as const),
  ...['init', 'setup', 'login'].map((word) => [word, 'pawl alone, which helps you set up a model'] as const),
  ['config', 'pawl doctor, which names the settings files'],
]);

/** " Did you mean …?" if the first word looks like a slip for a subcommand, and not like the start of a task. */
export function nearMiss(word: string, args: string[], commands: string[]): string {
  const isAlone = args.every((arg) => arg.startsWith('-') && arg !== '--continue');
  if (isAlone && ELSEWHERE.has(word)) return ` Did you mean ${ELSEWHERE.get(word)}?`;
  if (!/^[a-z]+$/i.test(word) || ORDINARY.test(word)) return '';
  const letters = (text: string) => [...text].sort().join('');
  const shuffled = commands.find((command) => letters(command) === letters(word));
  return shuffled ? ` Did you mean ${shuffled}?` : didYouMean(word, commands);
}

export function parseFlags(command: string, args: string[], ownKinds: FlagKinds): Flags {
  const kinds = new Map(Object.entries({ ...EVERYWHERE, ...ownKinds }));
  const seeHelp = `See: pawl ${command && `${command} `}--help`;
  const options = Object.fromEntries(
    [...kinds].map(([name, kind]) => [name, { type: kind === 'value' ? 'string' : 'boolean' } as const]),
  );
  // Not strict, since its own messages neither suggest a flag nor say where to look.
  const { tokens, positionals } = parseArgs({ args, options, allowPositionals: true, strict: false, tokens: true });
  const given = tokens.filter((token) => token.kind === 'option');

  for (const { name, rawName, value, inlineValue, index } of given) {
    const kind = kinds.get(name);
    if (!kind) {
      const known = [...kinds.keys()].filter((flag) => flag.length > 1).map((flag) => `--${flag}`);
      const typed = args[index]?.split('=')[0] ?? rawName;
      const hint = /\s/.test(typed) ? ' Put -- before a task that starts with a dash.' : didYouMean(typed, known);
      throw usageError(`Unknown flag ${typed}.${hint} ${seeHelp}`);
    }
    if (kind === 'switch' && value !== undefined) throw usageError(`${rawName} takes no value.`);
    if (kind === 'value' && (value === undefined || (!inlineValue && value.startsWith('--')))) {
      throw usageError(`${rawName} needs a value. ${seeHelp}`);
    }
  }

  const values = (name: string) => given.flatMap((flag) => (flag.name === name ? (flag.value ?? []) : []));
  return {
    has: (name) => given.some((flag) => flag.name === name),
    value: (name) => values(name).at(-1),
    values,
    positionals,
  };
}
