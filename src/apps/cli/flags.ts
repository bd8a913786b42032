import { parseArgs } from 'node:util';
import { usageError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';

export type FlagKinds = Record<string, 'switch' | 'value'>;

const EVERYWHERE: FlagKinds = { C: 'value', json: 'switch' };

export interface Flags {
  has(name: string): boolean;
  /** Of a repeated flag, the last. */
  value(name: string): string | undefined;
  values(name: string): string[];
  positionals: string[];
}

/** Finds the subcommand, which flags may come before. Failing that, the word that stands where one should. */
export function splitCommand(argv: string[], commands: string[]): { name: string | undefined; args: string[] } {
  const words = [...argv.keys()].filter((i) => !argv[i]?.startsWith('-') && argv[i - 1] !== '-C');
  const at = words.find((i) => commands.includes(argv[i] ?? '') || !argv[i - 1]?.startsWith('--')) ?? words[0] ?? -1;
  return { name: argv[at], args: argv.filter((_, i) => i !== at) };
}

export function parseFlags(command: string, args: string[], ownKinds: FlagKinds): Flags {
  const kinds = new Map(Object.entries({ ...EVERYWHERE, ...ownKinds }));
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
      throw usageError(`Unknown flag ${typed}.${hint} See: pawl ${command} --help`);
    }
    if (kind === 'switch' && value !== undefined) throw usageError(`${rawName} takes no value.`);
    if (kind === 'value' && (value === undefined || (!inlineValue && value.startsWith('--')))) {
      throw usageError(`${rawName} needs a value. See: pawl ${command} --help`);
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
