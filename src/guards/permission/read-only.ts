// Commands that only look. Under `ask` they run unasked, and only in a sandbox, which covers a mistake in this list.
import { readGit } from '../../syntax/shell/git.ts';
import { readArguments } from '../../syntax/shell/options.ts';
import type { Part } from '../../syntax/shell/parts.ts';
import { isKnown, isLiteral, names, type Word } from '../../syntax/shell/words.ts';

type Test = (args: Word[]) => boolean;

/** No argument makes these write or start anything. */
const ALWAYS = names(`: basename cat cd cmp column comm cut df diff dirname du echo egrep exit expr false fgrep fold
  grep head id jq ls md5sum nl nproc od paste popd ps pushd pwd readlink realpath rev seq sha1sum sha256sum sleep stat
  tac tail tr true type uname wc whereis which whoami`);
/** These only start another part, which is judged by itself. */
const TRANSPARENT = names('command nice timeout xargs');

const without =
  (...options: string[]): Test =>
  (args) =>
    !readArguments(args).has(...options);
const onlyLists =
  (options: RegExp): Test =>
  (args) =>
    args.every((word) => (word.startsWith('-') ? options.test(word) : args.includes('--list') || args.includes('-l')));

const GIT_LOOKS = names(`blame cat-file describe diff diff-tree grep log ls-files ls-tree merge-base rev-list rev-parse
  shortlog show show-ref status`);
const GIT_LISTS = new Map<string, Test>([
  ['branch', onlyLists(/^(-[arvl]+|--(all|list|remotes|verbose|show-current))$/)],
  ['tag', onlyLists(/^(-l|-n\d*|--list)$/)],
  ['remote', (args) => args.every((word) => word === '-v')],
  ['stash', (args) => args.length === 1 && args[0] === 'list'],
]);

function gitOnlyLooks(words: Word[]): boolean {
  const { subcommand = '', args } = readGit(words);
  const globals = words.slice(0, words.length - args.length - 1);
  if (!globals.every((word, at) => word === '--no-pager' || word === '-C' || globals[at - 1] === '-C')) return false;
  if (!GIT_LOOKS.includes(subcommand)) return GIT_LISTS.get(subcommand)?.(args) ?? false;
  return without('--output', '--ext-diff', '--open-files-in-pager', '-O')(args);
}

/** Only the printing of lines by number, since sed's other commands can write files and start programs. */
function sedOnlyPrints(args: Word[]): boolean {
  const [script = '', ...files] = args.filter((word) => word !== '-n');
  return /^((\d+|\$)(,(\+?\d+|\$))?[pq];?)+$/.test(script) && !files.some((word) => word.startsWith('-'));
}

const SOMETIMES = new Map<string, Test>([
  ['git', gitOnlyLooks],
  ['test', (args) => !args.includes('-v')],
  ['[', (args) => !args.includes('-v')],
  ['sed', sedOnlyPrints],
  ['find', (args) => !args.some((word) => /^-(delete|fprint|fls)/.test(word))],
  ['rg', without('--pre', '--hostname-bin', '-z', '--search-zip')],
  ['sort', without('-o', '--output', '--compress-program')],
  ['tree', without('-o', '-R')],
  ['file', without('-C', '--compile')],
  ['date', (args) => args.every((word) => word.startsWith('+') || word === '-u')],
  ['printf', (args) => !args[0]?.startsWith('-v')],
  ['set', (args) => args.every((word) => /^([-+][euxo]+|pipefail)$/.test(word))],
  ['uniq', (args) => args.every(isLiteral) && readArguments(args).operands.length < 2],
]);

export function onlyLooks({ assignments, words: [program = '', ...args] }: Part): boolean {
  if (assignments.length > 0) return false;
  if (ALWAYS.includes(program) || TRANSPARENT.includes(program)) return true;
  return args.every(isKnown) && (SOMETIMES.get(program)?.(args) ?? false);
}
