import { shellQuote } from '../../core/format.ts';
import { readArguments } from './options.ts';
import type { Inner, Part, Surroundings } from './parts.ts';
import { names, pathFrom, UNKNOWN, type Word } from './words.ts';

export interface GitCall {
  subcommand: Word | undefined;
  args: Word[];
  /** `name=value`, from `-c`. */
  settings: Word[];
  /** Relative to where the command runs, unless absolute. */
  folder: Word;
  mayHideOptions: boolean;
}

const GLOBAL_VALUED = '-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source';
/** No alias can replace one of git's own commands, so the commonest need no look-up. */
const OWN_COMMANDS = names('add branch checkout commit diff grep log push reset restore show stash status');

/** Separates git's global options from its subcommand. */
export function readGit(args: readonly Word[]): GitCall {
  const read = readArguments(args, GLOBAL_VALUED, 'first');
  const [subcommand, ...rest] = read.operands;
  const fromEnvironment = read.values('--config-env').map((setting) => `${setting.split('=')[0]}=${UNKNOWN}`);
  return {
    subcommand,
    args: rest,
    settings: [...read.values('-c'), ...fromEnvironment],
    folder: read.values('-C', '--work-tree').reduce(pathFrom, '.'),
    mayHideOptions: args.slice(0, args.length - read.operands.length).some((word) => word.startsWith(`-${UNKNOWN}`)),
  };
}

/** What git starts in turn: an alias, or a command that it is told to repeat. */
export function startedByGit(args: Word[], _part: Part, { gitAlias }: Surroundings): Inner[] {
  const { subcommand, args: rest, settings, folder } = readGit(args);
  if (subcommand === undefined || OWN_COMMANDS.includes(subcommand)) return [];
  if (subcommand === 'bisect' && rest[0] === 'run') return [{ type: 'command', words: rest.slice(1), folder }];
  if (subcommand === 'submodule' && rest.includes('foreach')) {
    const { operands } = readArguments(rest.slice(rest.indexOf('foreach') + 1), '', 'first');
    return [{ type: 'script', text: operands.join(' '), folder: UNKNOWN }];
  }
  const key = `alias.${subcommand}=`.toLowerCase();
  const alias = settings.findLast((it) => it.toLowerCase().startsWith(key))?.slice(key.length) ?? gitAlias(subcommand);
  if (alias === undefined) return [];
  if (alias.startsWith('!')) {
    const text = [alias.slice(1), ...rest.map(shellQuote)].join(' ');
    return [{ type: 'script', text, folder: UNKNOWN }];
  }
  const globals = args.slice(0, args.length - rest.length - 1);
  return [{ type: 'command', words: ['git', ...globals, ...names(alias.replace(/["'\\]/g, '')), ...rest] }];
}
