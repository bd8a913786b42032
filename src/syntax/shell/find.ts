import { ANY_DEPTH, ANY_NAME, countBefore, isKnown, markGlobs, UNKNOWN, type Word, withoutGlobs } from './words.ts';

export interface FindCall {
  /** Globs that cover at least what its `-delete` removes. */
  deleted: Word[];
  /** Globs that cover at least what it prints. */
  printed: Word[];
  /** What `-exec` and its kin run, with such globs in place of `{}`. */
  commands: { words: Word[]; runsElsewhere: boolean }[];
}

const RUNS = ['-exec', '-execdir', '-ok', '-okdir'];
const NEGATIONS = ['!', '-not'];
const ALTERNATIVES = ['-o', '-or', ','];
const MAX_GLOBS = 64;

/** Only tests of the name narrow the globs. Ignoring the other tests errs towards too many files. */
export function readFind(args: readonly Word[]): FindCall {
  const rest = args.slice(countBefore(args, (word) => !/^-([HLP]|O\d)$/.test(word)));
  const firstTest = countBefore(rest, (word) => /^[-(!]/.test(word));
  const starts = firstTest === 0 || rest.length === 0 ? ['.'] : rest.slice(0, firstTest);
  const expression = rest.slice(firstTest);
  const levels = expression[expression.indexOf('-maxdepth') + 1] === '1' ? '' : `${ANY_DEPTH}/`;

  /** For each alternative so far, a name that it requires. */
  const required: (Word | undefined)[] = [undefined];
  let isNarrowed = true;
  function matches(): Word[] {
    if (starts.length * required.length > MAX_GLOBS) return [UNKNOWN];
    if (!isNarrowed || required.includes(undefined)) return starts.flatMap((it) => [it, `${it}/${ANY_DEPTH}`]);
    return starts.flatMap((start) => required.flatMap((name) => below(start, levels, name as Word)));
  }

  const call: FindCall = { deleted: [], printed: [], commands: [] };
  for (let index = 0; index < expression.length; index++) {
    const word = expression[index] as Word;
    const isNegated = NEGATIONS.includes(expression[index - 1] ?? '');
    if (word === '-name' || word === '-iname') {
      const name = expression[++index] ?? UNKNOWN;
      if (!isNegated && isKnown(name)) required[required.length - 1] = word === '-name' ? name : inAnyCase(name);
    } else if (word === '-prune' && ALTERNATIVES.includes(expression[index + 1] ?? '')) {
      // What is pruned does not reach the next alternative's action.
      required[required.length - 1] = undefined;
      index++;
    } else if (ALTERNATIVES.includes(word)) required.push(undefined);
    else if (word === '(' && isNegated) isNarrowed = false;
    else if (word === '-delete') call.deleted.push(...matches());
    else if (word.startsWith('-print')) call.printed.push(...(word === '-printf' ? [UNKNOWN] : matches()));
    else if (RUNS.includes(word)) {
      const words: Word[] = [];
      while (++index < expression.length && !endsCommand(expression, index)) words.push(expression[index] as Word);
      for (const match of matches()) {
        call.commands.push({
          words: words.map((it) => it.split('{}').join(match)),
          runsElsewhere: word.endsWith('dir'),
        });
      }
      call.printed.push(UNKNOWN);
    }
  }
  if (call.printed.length === 0) call.printed = matches();
  return call;
}

const endsCommand = (words: Word[], at: number) => words[at] === ';' || (words[at] === '+' && words[at - 1] === '{}');

/** Unlike the shell's, the `*` of find matches a leading dot. And the starting point is tested too. */
function below(start: Word, levels: Word, name: Word): Word[] {
  const glob = markGlobs(name);
  const hidden = !levels && glob.startsWith(ANY_NAME) ? [`${start}/.${glob}`] : [];
  const mayMatchStart = start.split('/').findLast(Boolean)?.endsWith(withoutGlobs(name).replace(/^\*/, ''));
  return [`${start}/${levels}${glob}`, ...hidden, ...(mayMatchStart ? [start] : [])];
}

const inAnyCase = (name: Word) =>
  name.includes('[') ? '*' : name.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
