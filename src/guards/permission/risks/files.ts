import { readFind } from '../../../syntax/shell/find.ts';
import { readArguments } from '../../../syntax/shell/options.ts';
import { ANY_DEPTH, markGlobs, UNKNOWN, type Word } from '../../../syntax/shell/words.ts';
import { type Assess, deletes, type Entry, each, type Risk, SENDS, UNDECIDED, when } from './risk.ts';

const overwrites = (paths: Word[]) => paths.map((path): Risk => ({ type: 'overwrite', path }));

const rm: Assess = (args) => {
  const read = readArguments(args);
  return deletes(read.operands, read.has('-r', '-R', '--recursive') || read.mayHideOptions);
};

const transfer =
  (type: 'move' | 'copy'): Assess =>
  (args) => {
    const read = readArguments(args, '-t -S -m -o -g --target-directory --suffix --mode --owner --group');
    const [folder] = read.values('-t', '--target-directory');
    const to = folder ?? read.operands.at(-1) ?? '';
    const sources = folder === undefined ? read.operands.slice(0, -1) : read.operands;
    const replaces = !read.has('-n', '--no-clobber', '-b', '--backup');
    return sources.map((path) => ({ type, path, to, replaces }));
  };

const find: Assess = (args) => {
  // An unknown word is harmless as a folder to search or as a test's value. Elsewhere it may be an action.
  const isBare = (word: Word, at: number) => word === UNKNOWN && at > 0 && !args[at - 1]?.startsWith('-');
  const { deleted, commands } = readFind(args);
  return [...deletes(deleted), ...when(commands.length === 0 && args.some(isBare), UNDECIDED)];
};

const rsync: Assess = (args) => {
  const read = readArguments(args, '-e -f --rsh --exclude --include --filter');
  if (read.operands.some((word) => /^([^/]*:|\uFDD0)/.test(word))) return SENDS;
  if (read.has('-n', '--dry-run')) return [];
  return [
    ...when(
      args.some((word) => word.startsWith('--del')),
      deletes(read.operands.slice(-1)),
    ),
    ...when(read.has('--remove-source-files'), deletes(read.operands.slice(0, -1))),
  ];
};

const tar: Assess = (args) => {
  const read = readArguments(args, '-f -C --file --directory');
  return when(read.has('--remove-files'), deletes(read.has('-C', '--directory') ? [UNKNOWN] : read.operands));
};

export const FILE_PROGRAMS: Entry[] = [
  ...each('rm grm unlink', rm),
  ...each('shred', (args) => deletes(readArguments(args, '-n -s --iterations --size').operands, false)),
  ...each('truncate', (args) => deletes(readArguments(args, '-s -r --size --reference').operands, false)),
  // These match globs themselves.
  ...each('rimraf del-cli trash trash-put', (args) =>
    deletes(readArguments(args).operands.map((word) => markGlobs(word).replace(/(\uFDD1\*){2,}/g, ANY_DEPTH))),
  ),
  ['find', find],
  ['mv', transfer('move')],
  ...each('cp install', transfer('copy')),
  ['ln', (args, part) => when(readArguments(args).has('-f', '--force'), transfer('copy')(args, part))],
  ['tee', (args) => when(!readArguments(args).has('-a', '--append'), overwrites(readArguments(args).operands))],
  ['dd', (args) => overwrites(args.filter((word) => word.startsWith('of=')).map((word) => word.slice('of='.length)))],
  ['rsync', rsync],
  ['tar', tar],
];
