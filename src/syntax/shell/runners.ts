// Package tools that start a program by name, as `npx`, `uv run` and `python -m` do.
import { readArguments } from './options.ts';
import type { Inner } from './parts.ts';
import type { Word } from './words.ts';

const VALUED = `-p -c -n -w -C -F --package --call --name --prefix --workspace --filter --dir --with --from --python
  --project --directory --group --extra --env-file --spec`;

/** The subcommands that start a program. With none listed, the tool always does. */
const RUNNERS = new Map<string, string[]>([
  ['npx', []],
  ['pnpx', []],
  ['bunx', []],
  ['uvx', []],
  ['corepack', []],
  ['npm', ['exec', 'x']],
  ['pnpm', ['exec', 'dlx']],
  ['yarn', ['exec', 'dlx']],
  ['bun', ['x']],
  ['bundle', ['exec']],
  ...['uv', 'pipx', 'poetry', 'pipenv', 'pdm', 'hatch', 'conda', 'mamba', 'micromamba', 'pixi'].map(
    (name): [string, string[]] => [name, ['run']],
  ),
]);

export function startedByRunner(name: string, args: Word[]): Inner[] {
  if (/^python[\d.]*$/.test(name)) {
    const at = args.findIndex((word) => !/^-[BEIOSbqsu]+$/.test(word));
    return args[at] === '-m' && args.length > at + 1 ? [{ type: 'command', words: args.slice(at + 1) }] : [];
  }
  const subcommands = RUNNERS.get(name);
  if (!subcommands) return [];
  let read = readArguments(args, VALUED, 'first');
  if (subcommands.length > 0) {
    if (!subcommands.includes(read.operands[0] ?? '')) return [];
    read = readArguments(read.operands.slice(1), VALUED, 'first');
  }
  const [text] = read.values('-c', '--call');
  if (text !== undefined) return [{ type: 'script', text }];
  const [program, ...rest] = read.operands;
  if (program === undefined) return [];
  // `npx tool@2 -- x` runs `tool x`.
  return [{ type: 'command', words: [program.replace(/(?<=.)@[^/@]*$/, ''), ...rest.slice(rest[0] === '--' ? 1 : 0)] }];
}
