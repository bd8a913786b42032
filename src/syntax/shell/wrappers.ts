// Programs whose job is to start another.
import { readFind } from './find.ts';
import { startedByGit } from './git.ts';
import { readArguments } from './options.ts';
import type { Inner, Part, Surroundings } from './parts.ts';
import { startedByRunner } from './runners.ts';
import { countBefore, isKnown, names, programName, UNKNOWN, type Word } from './words.ts';

type Unwrap = (args: Word[], part: Part, surroundings: Surroundings) => Inner[];

type More<Type> = Partial<Omit<Extract<Inner, { type: Type }>, 'type'>>;

const command = (words: Word[], more: More<'command'> = {}): Inner[] =>
  words.length ? [{ type: 'command', words, ...more }] : [];
const script = (text: Word, more: More<'script'> = {}): Inner[] => [{ type: 'script', text, ...more }];
const STREAM = /^(-|\/dev\/stdin|\/dev\/fd\/\d+|\/proc\/self\/fd\/\d+)$/;

/** Options, then `skipped` operands of its own, then the command. */
const prefix =
  (valued = '', skipped = 0): Unwrap =>
  (args) =>
    command(readArguments(args, valued, 'first').operands.slice(skipped));

/** Those that take a script with `-c`, wherever it stands. */
const orDashC =
  (otherwise: Unwrap = () => []): Unwrap =>
  (args, ...rest) => {
    const at = args.findIndex((word) => /^(-[a-z]*c|--command)$/.test(word));
    return [...(at < 0 ? [] : script(args[at + 1] ?? '')), ...otherwise(args, ...rest)];
  };

const shell: Unwrap = (args, { input }) => {
  const read = readArguments(
    args.map((word) => word.replace(/^\+(?=\w+$)/, '-')),
    '-o -O --rcfile --init-file',
    'first',
  );
  const [first, , ...rest] = read.operands;
  if (read.has('--version', '--help')) return [];
  if (read.has('-c')) return script(first ?? '', { args: rest });
  if (first === undefined || read.has('-s')) return script(input.text);
  return fromFile(first, input.text);
};

/** A script file is opaque. A stream is not a file that anyone could have looked at. */
function fromFile(path: Word, input: Word, more: More<'script'> = {}): Inner[] {
  if (path === UNKNOWN) return script(UNKNOWN, more);
  return STREAM.test(path) ? script(/^-|stdin|\/0$/.test(path) ? input : UNKNOWN, more) : [];
}

function withEnvironment(operands: Word[], folder: Word | undefined): Inner[] {
  const start = countBefore(operands, (word) => word !== '-' && !/^[^=\uFDD0]+=/.test(word));
  return command(operands.slice(start), { assignments: operands.slice(0, start).filter((it) => it !== '-'), folder });
}

const env: Unwrap = (args) => {
  const read = readArguments(args, '-u -C -S -a -P --unset --chdir --split-string --argv0', 'first');
  const [split] = read.values('-S', '--split-string');
  if (split !== undefined) return script(['env', split, ...read.operands].join(' '));
  return withEnvironment(read.operands, read.values('-C', '--chdir').at(-1));
};

const sudo: Unwrap = (args) => {
  const read = readArguments(args, '-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir', 'first');
  return withEnvironment(read.operands, read.values('-D', '--chdir').at(-1));
};

const xargs: Unwrap = (args, { input }) => {
  const valued = '-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars';
  const read = readArguments(args, valued, 'first');
  const isPlain =
    isKnown(input.text) && !/["'\\]/.test(input.text) && !read.has('-a', '--arg-file', '-d', '--delimiter');
  const [placeholder = read.has('-i', '--replace') ? '{}' : undefined] = read.values('-I', '-J', '--replace');
  const items = isPlain ? input.text.split(placeholder ? '\n' : /\s+/).filter(Boolean) : [UNKNOWN];
  if (!placeholder) return read.operands.length ? command([...read.operands, ...items]) : [];
  return (items.length > 0 && items.length <= 64 ? items : [UNKNOWN]).flatMap((item) =>
    command(read.operands.map((word) => word.split(placeholder).join(item))),
  );
};

const parallel: Unwrap = (args) => {
  const { operands } = readArguments(args, '-j -n -N -S -a -I --jobs', 'first');
  return script(
    [
      ...operands.slice(
        0,
        countBefore(operands, (it) => it.startsWith(':::')),
      ),
      UNKNOWN,
    ].join(' '),
  );
};

const builtin: Unwrap = (args) => {
  const read = readArguments(args, '', 'first');
  return read.has('-v', '-V') ? [] : command(read.operands, { sharesShell: true });
};

const trap: Unwrap = (args) => {
  const [text = '-', ...signals] = readArguments(args, '', 'first').operands;
  return text === '-' || signals.length === 0 ? [] : script(text, { sharesShell: true, isTrap: true });
};

const source: Unwrap = ([path = ''], { input }) => fromFile(path, input.text, { sharesShell: true });
const each = (programs: string, unwrap: Unwrap) => names(programs).map((name) => [name, unwrap] as const);

const WRAPPERS = new Map<string, Unwrap>([
  ...each('sh bash dash zsh ksh ash mksh fish csh tcsh', shell),
  ...each('command builtin', builtin),
  ...each('source .', source),
  ...each('sudo doas pkexec', sudo),
  ...each('nohup setsid busybox unbuffer chronic caffeinate fakeroot torsocks proxychains valgrind', prefix()),
  ...each('timeout gtimeout', prefix('-s -k --signal --kill-after', 1)),
  ...each('taskset chrt chroot', prefix('', 1)),
  ...each('su runuser script', orDashC()),
  ...each('strace ltrace', prefix('-e -o -p -s -u -E -P')),
  ['env', env],
  ['cross-env', env],
  ['exec', prefix('-a')],
  ['nice', prefix('-n --adjustment')],
  ['ionice', prefix('-c -n --class --classdata')],
  ['stdbuf', prefix('-i -o -e --input --output --error')],
  ['time', prefix('-f -o --format --output')],
  ['xvfb-run', prefix('-n -s -f -e -p -w --server-args --server-num')],
  ['flock', orDashC(prefix('-w -E --timeout', 1))],
  ['watch', (args) => script(readArguments(args, '-n --interval', 'first').operands.join(' '))],
  ['xargs', xargs],
  ['parallel', parallel],
  ['git', startedByGit],
  ['eval', (args) => script(args.slice(args[0] === '--' ? 1 : 0).join(' '), { sharesShell: true })],
  ['trap', trap],
  // An alias is read where it is set, with arguments that are not known yet.
  ['alias', (args) => args.flatMap((it) => (it.includes('=') ? script(`${it.replace(/^[^=]*=/, '')} "$@"`) : []))],
  [
    'find',
    (args) =>
      readFind(args).commands.flatMap(({ words, runsElsewhere }) =>
        command(words, { folder: runsElsewhere ? UNKNOWN : undefined }),
      ),
  ],
]);

/** What a part starts in turn, as far as its arguments say. */
export function startedBy(part: Part, surroundings: Surroundings): Inner[] {
  const [program, ...args] = part.words;
  const name = programName(program);
  return WRAPPERS.get(name)?.(args, part, surroundings) ?? startedByRunner(name, args);
}
