import { ANY_NAME, UNKNOWN, type Word } from './words.ts';

export interface Arguments {
  operands: Word[];
  /** The operands that follow `--`. */
  afterDashes: Word[];
  /** Whether a word that cannot be known stands where an option could. */
  mayHideOptions: boolean;
  /** Takes names such as `-f` and `--force`. An abbreviated long option counts. */
  has(...names: string[]): boolean;
  count(...names: string[]): number;
  values(...names: string[]): Word[];
}

const standsFor = (written: string, name: string) =>
  written === name || (written.length > 2 && written.startsWith('--') && name.startsWith(written));

/**
 * Reads arguments as getopt would. `valued` names the options that take a value, with spaces between. Where options
 * come `first`, as with a wrapper, the first operand ends them.
 */
export function readArguments(args: readonly Word[], valued = '', order: 'mixed' | 'first' = 'mixed'): Arguments {
  const valuedNames = valued.split(/\s+/);
  const options: { name: string; value?: Word }[] = [];
  let operands: Word[] = [];
  let afterDashes: Word[] = [];
  let index = 0;

  function readLong(word: Word) {
    const equals = word.indexOf('=');
    if (equals > 0) return options.push({ name: word.slice(0, equals), value: word.slice(equals + 1) });
    // What looks like an abbreviation may be another option in full, so it never swallows an option.
    const takesNext =
      valuedNames.includes(word) || (!args[index]?.startsWith('-') && valuedNames.some((it) => standsFor(word, it)));
    return options.push({ name: word, value: takesNext ? args[index++] : undefined });
  }

  function readShort(word: Word) {
    if (valuedNames.includes(word)) return options.push({ name: word, value: args[index++] });
    for (let at = 1; at < word.length; at++) {
      const name = `-${word[at]}`;
      if (valuedNames.includes(name)) return options.push({ name, value: word.slice(at + 1) || args[index++] });
      options.push({ name });
    }
    return options.length;
  }

  while (index < args.length) {
    const word = args[index++] as Word;
    if (word === '--') {
      afterDashes = args.slice(index);
      break;
    }
    if (word.startsWith('--')) readLong(word);
    else if (word.startsWith('-') && word !== '-') readShort(word);
    else if (order === 'mixed') operands.push(word);
    else {
      operands = args.slice(index - 1);
      break;
    }
  }

  const named = (names: string[]) => options.filter((option) => names.some((name) => standsFor(option.name, name)));
  return {
    operands: [...operands, ...afterDashes],
    afterDashes,
    mayHideOptions:
      options.some(({ name }) => name.includes(UNKNOWN) || name.includes(ANY_NAME)) ||
      operands.some((word) => word.startsWith(UNKNOWN)),
    has: (...names) => named(names).length > 0,
    count: (...names) => named(names).length,
    values: (...names) => named(names).flatMap(({ value }) => value ?? []),
  };
}
