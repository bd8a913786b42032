import { readGit } from '../../../syntax/shell/git.ts';
import { type Arguments, readArguments } from '../../../syntax/shell/options.ts';
import type { Part } from '../../../syntax/shell/parts.ts';
import { isGlob, isKnown, isLiteral, names, pathFrom, UNKNOWN, type Word } from '../../../syntax/shell/words.ts';
import { entryAt } from '../paths.ts';
import { deletes, PUSHES, REWRITES, type Risk, SENDS, SKIPS_HOOKS, UNDECIDED, when } from './risk.ts';

interface Subcommand {
  /** The options that take a value, so that a message is not taken for an option. */
  valued?: string;
  /** Whether a word that is not known could be what makes it risky. */
  turnsOn?: 'options' | 'verb';
  assess(read: Arguments, folders: Word[]): Risk[];
}

const always = (risks: Risk[]): Subcommand => ({ assess: () => risks });
const withOption = (options: string, risks: Risk[], valued = ''): Subcommand => ({
  valued,
  turnsOn: 'options',
  assess: (read) => when(read.has(...names(options)), risks),
});
const withVerb = (verbs: string, risks: Risk[], valued = ''): Subcommand => ({
  valued,
  turnsOn: 'verb',
  assess: (read) => when(names(verbs).includes(read.operands[0] ?? ''), risks),
});

/** Moving the branch is risky. Unstaging is not, and snapshots hold what `--hard` discards. */
function reset(read: Arguments, folders: Word[]): Risk[] {
  const [first, ...paths] = read.operands;
  if (read.afterDashes.length === 0 && first?.startsWith(UNKNOWN)) return UNDECIDED;
  if (first === undefined || paths.length > 0 || read.afterDashes.length > 0 || /^(HEAD|@)$/.test(first)) return [];
  const isPath = isGlob(first) || folders.every((folder) => entryAt(pathFrom(folder, first)));
  return when(!isPath || read.has('--hard', '--soft', '--mixed', '--keep', '--merge'), REWRITES);
}

/** Snapshots hold untracked files, but not ignored ones or nested repositories. */
function clean(read: Arguments): Risk[] {
  if (read.has('-n', '--dry-run') || !(read.has('-x', '-X') || read.count('-f', '--force') > 1)) return [];
  // Git matches its own patterns at any depth, and from the top where they start with a colon.
  const paths = read.operands.map((path) => (path.startsWith(':') ? UNKNOWN : /[*?[]/.test(path) ? '.' : path));
  return (paths.length > 0 ? paths : ['.']).map((path) => ({ type: 'clean', path }));
}

/** Without force, git refuses to remove a checkout that has changes. */
const forcedRemoval = (read: Arguments) =>
  when(read.has('-f', '--force'), deletes(read.has('--all') ? [UNKNOWN] : read.operands.slice(1)));

const SUBCOMMANDS = new Map<string, Subcommand>([
  ...names('push send-pack http-push').map((name) => [name, always(PUSHES)] as const),
  ...names('send-email imap-send').map((name) => [name, always(SENDS)] as const),
  ...names('filter-branch filter-repo update-ref prune replace').map((name) => [name, always(REWRITES)] as const),
  ...names('lfs subtree svn p4').map((name) => [name, withVerb('push dcommit submit', PUSHES, '-P --prefix')] as const),
  [
    'commit',
    {
      valued: '-m -F -C -c -t --message --file --author --date --fixup --squash --trailer',
      turnsOn: 'options',
      assess: (read) => [...when(read.has('--amend'), REWRITES), ...when(read.has('-n', '--no-verify'), SKIPS_HOOKS)],
    },
  ],
  ['merge', { valued: '-m', assess: (read) => when(read.has('--no-verify'), SKIPS_HOOKS) }],
  ['am', { assess: (read) => when(read.has('-n', '--no-verify'), SKIPS_HOOKS) }],
  ['rebase', { assess: (read) => when(!read.has('--abort', '--continue', '--show-current-patch'), REWRITES) }],
  ['pull', withOption('-r --rebase', REWRITES)],
  [
    'fetch',
    {
      assess: (read) =>
        when(
          read.operands.some((it) => /^\+.*:(?!refs\/remotes)/.test(it)),
          REWRITES,
        ),
    },
  ],
  ['reset', { assess: reset }],
  ['branch', withOption('-D -M -C -f --force', REWRITES, '--contains --merged --no-merged --points-at --format')],
  ['tag', withOption('-d -f --delete --force', REWRITES, '-m -F --message --contains --points-at')],
  ['checkout', { valued: '-b', assess: (read) => when(read.has('-B'), REWRITES) }],
  // A plain `--force` reads as short for `--force-create`, so it is counted out.
  [
    'switch',
    { valued: '-c', assess: (read) => when(read.count('-C', '--force-create') > read.count('--force'), REWRITES) },
  ],
  ['submodule', { assess: (read) => when(read.operands[0] === 'deinit', forcedRemoval(read)) }],
  ['stash', withVerb('drop clear', REWRITES, '-m --message')],
  ['reflog', withVerb('expire delete drop', REWRITES)],
  ['notes', withVerb('remove prune', REWRITES, '--ref')],
  ['remote', withVerb('remove rm', REWRITES)],
  ['gc', withOption('--prune', REWRITES)],
  ['clean', { valued: '-e --exclude', turnsOn: 'options', assess: clean }],
  ['config', { assess: (read) => when(read.operands.slice(0, -1).some(isHooksPath), SKIPS_HOOKS) }],
  ['worktree', { assess: (read) => when(read.operands[0] === 'remove', forcedRemoval(read)) }],
]);

/** Those that run hooks, and are not risky in any case. */
const HOOKED = names('commit merge am pull cherry-pick revert');
/** How the common hook managers are told to stand down. */
const HOOK_SWITCHES = names('HUSKY HUSKY_SKIP_HOOKS SKIP LEFTHOOK LEFTHOOK_EXCLUDE OVERCOMMIT_DISABLE');

function isHooksPath(setting: Word): boolean {
  return /core\.hookspath/i.test(setting);
}

export function gitRisks(words: Word[], part: Part): Risk[] {
  const { subcommand, args, settings, folder, mayHideOptions } = readGit(words);
  if (subcommand === undefined) return when(mayHideOptions, UNDECIDED);
  const fromVariables = [...part.variables].filter(([name]) => /^GIT_CONFIG_(KEY_\d+|PARAMETERS)$/.test(name));
  const keys = [...settings.map((it) => it.split('=')[0] as Word), ...fromVariables.map(([, value]) => value)];
  const hidesAlias = fromVariables.some(([, value]) => /alias\./i.test(value));
  if (!isLiteral(subcommand) || mayHideOptions || hidesAlias || !keys.every(isKnown)) return UNDECIDED;
  const turnsHooksOff = keys.some(isHooksPath) || HOOK_SWITCHES.some((name) => part.variables.has(name));
  if (turnsHooksOff && HOOKED.includes(subcommand)) return SKIPS_HOOKS;

  const entry = SUBCOMMANDS.get(subcommand);
  if (!entry || (args.length === 1 && /^(-h|--help)$/.test(args[0] as Word))) return [];
  const read = readArguments(args, entry.valued);
  const risks = entry.assess(
    read,
    part.folders.map((it) => pathFrom(it, folder)),
  );
  const isUndecided =
    entry.turnsOn === 'verb' ? !isLiteral(read.operands[0] ?? '') : entry.turnsOn && read.mayHideOptions;
  return [
    ...risks.map((risk) => (risk.type === 'harm' ? risk : { ...risk, path: pathFrom(folder, risk.path) })),
    ...when(isUndecided, UNDECIDED),
  ];
}
