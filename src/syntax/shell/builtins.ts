// The few commands whose effect on the shell, or whose output, later parts depend on.
import { posix } from 'node:path';
import { readFind } from './find.ts';
import { readArguments } from './options.ts';
import type { Part, Surroundings } from './parts.ts';
import {
  type Flow,
  flowOf,
  forgetting,
  inFolders,
  jumping,
  type Scope,
  withArguments,
  withAssignments,
} from './scope.ts';
import { isKnown, isLiteral, names, pathFrom, UNKNOWN, type Word } from './words.ts';

const DECLARES = names('export declare typeset local readonly');
const JUMPS = names('break continue return');
const SETS_NAMED_VARIABLES = names('read unset mapfile readarray getopts let');

export function flowAfter(part: Part, scope: Scope, surroundings: Surroundings): Flow {
  const [program, ...args] = part.words;
  if (program === undefined) return flowOf(withAssignments(scope, part.assignments), '');
  if (program === 'cd' || program === 'pushd') return changeFolder(args, scope, surroundings);
  if (program === 'popd') return flowOf(inFolders(scope, [UNKNOWN]));
  if (program === 'exit') return flowOf({ ...scope, hasExited: true });
  if (JUMPS.includes(program)) return flowOf(jumping(scope));
  if (program === 'shift' || (program === 'set' && args.some((word) => word === '--' || !/^[-+]/.test(word)))) {
    return flowOf(withArguments(scope, []));
  }
  if (DECLARES.includes(program)) {
    // An option can make a variable a reference to another, or change what is assigned.
    const isPlain = !args.some((word) => /^(-|\uFDD0)/.test(word));
    return flowOf(isPlain ? withAssignments(scope, args) : forgetting(withAssignments(scope, args), () => true));
  }
  if (SETS_NAMED_VARIABLES.includes(program) || (program === 'printf' && args[0] === '-v')) {
    const named = new Set(args.map((word) => word.split(/\W/)[0]));
    return flowOf(forgetting(scope, (name) => named.has(name)));
  }
  return flowOf(scope, part.outputs.length > 0 ? UNKNOWN : outputOf(program, args, part));
}

function changeFolder(args: Word[], scope: Scope, { isFolder }: Surroundings): Flow {
  const [target = scope.variables.get('HOME') ?? UNKNOWN] = readArguments(args).operands;
  const isFollowed = isLiteral(target) && !/^(-|\+\d+)$/.test(target) && !scope.variables.has('CDPATH');
  const folders = scope.folders.map((folder) => {
    const path = pathFrom(folder, target);
    return isFollowed && isKnown(path) ? posix.resolve(path) : UNKNOWN;
  });
  const ok = inFolders(scope, folders);
  return { ok, failed: folders.every((it) => isKnown(it) && isFolder(it)) ? ok : scope, output: UNKNOWN };
}

function outputOf(program: Word, args: Word[], { input, folders }: Part): Word {
  switch (program) {
    case 'echo':
      return args.some((word) => word.includes('\\')) || args[0]?.startsWith('-') ? UNKNOWN : args.join(' ');
    case 'cat':
      return args.length === 0 ? input.text : UNKNOWN;
    case 'pwd':
      return folders.length === 1 ? (folders[0] as Word) : UNKNOWN;
    case 'which':
      return args.length === 1 ? `${UNKNOWN}/${args[0]}` : UNKNOWN;
    case 'mktemp':
      return args.every((word) => /^-[dqu]+$/.test(word)) ? '/tmp/tmp.XXXXXXXXXX' : UNKNOWN;
    case 'find':
      return readFind(args).printed.join('\n');
    default:
      return UNKNOWN;
  }
}
