// What the commands of a check show about the files that they name.
import { readArguments } from '../../../syntax/shell/options.ts';
import { UNKNOWN } from '../../../syntax/shell/words.ts';
import { matches } from './edit.ts';

export interface Call {
  name: string;
  args: string[];
  folder: string;
  /** The files that its output is sent to. */
  outputs: string[];
}

const BARE =
  /^(?:\w+=\S* )*(?:(?:node|tsx|ts-node|python[\d.]*|ruby|php|perl|(?:ba|z|da)?sh) (?:-\S+ )*)?([\w./-]+)(?: \|\| exit \d)?$/;
const NOT_A_JUDGE =
  /(^|\/)(index|main|app|cli|server?|build|compile|bundle|setup|install|prepare|gen|generate|clean|start|seed|migrate)(?![a-z])[^/]*$/;

/** The scripts that a command runs with no arguments and no use for their output, and so for their verdict alone. */
export const runBare = (command: string) =>
  command
    .split(/&&|[;\n]/)
    .flatMap((step) => BARE.exec(step.trim())?.[1] ?? [])
    .filter((word) => !NOT_A_JUDGE.test(word));

/** The patterns in `for f in t/*.sh; do sh $f; done`. */
export const runInLoop = (command: string) =>
  Array.from(command.matchAll(/\bfor (\w+) in ([^;\n]*)/g)).flatMap(([, name, list = '']) =>
    new RegExp(String.raw`(^|[;&|!]|\b(do|if|\w*sh|node|python3?))[ \t]*"?(\./)?\$\{?${name}\b`, 'm').test(command)
      ? matches(list, /[\w*./-]+/g)
      : [],
  );

/** The files that `diff` or `cmp` holds an output against. Of two that the check does not write, either may be the work. */
export function expectedOutputs(calls: Call[], locate: (folder: string, word: string) => string | undefined): RegExp[] {
  const compares = ({ name }: Call) => name === 'diff' || name === 'cmp';
  const written = calls.flatMap((call) => [...call.outputs, ...(compares(call) ? [] : call.args)]);
  return calls.filter(compares).flatMap(({ args, folder }) => {
    const files = readArguments(args, '-U -I -x --label').operands.filter(
      (word) => word !== '-' && !written.includes(word) && /\w/.test(word) && !word.startsWith('/'),
    );
    const [file] = files;
    // A part that only a run would show, as in `$name.out`, can be anything.
    const path = file && files.length === 1 && locate(folder, file.replaceAll(UNKNOWN, '*'));
    return path ? new RegExp(`^${path.replace(/[^\w*/]/g, '\\$&').replace(/\*+/g, '.*')}(/|$)`) : [];
  });
}
