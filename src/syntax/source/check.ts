import { runInNewContext } from 'node:vm';
import { clip } from '../../core/format.ts';
import { parseJson } from '../../core/json.ts';
import type { Fault, Verdict } from './fault.ts';
import { isGrammar, type Language, languageOf } from './languages.ts';
import { MAX_PARSE_MS, MAX_SOURCE_CHARS, withTree } from './parser.ts';
import { layoutFault } from './python-layout.ts';
import { treeFault } from './tree-faults.ts';

const EXCERPT_WIDTH = 160;

export interface SyntaxProblem {
  /** Both from 1. */
  line: number;
  column: number;
  message: string;
  /** The numbered lines around it. */
  excerpt: string;
}

/**
 * The first error in `after`, if `before` parsed or there was no file. Never rejects: in doubt, there is no error.
 * The excerpt is cut from what `redact` makes of the text, since cutting first could split a secret.
 */
export async function newSyntaxError(
  path: string,
  before: string | undefined,
  after: string,
  redact = (text: string) => text,
): Promise<SyntaxProblem | undefined> {
  let language = languageOf(path);
  if (!language || Math.max(after.length, before?.length ?? 0) > MAX_SOURCE_CHARS) return undefined;
  const [old, text] = [plain(before ?? ''), plain(after)];
  // Whatever reads this file has put up with comments so far.
  if (language === 'json' && old.trim() && parseJson(old) === undefined) language = 'jsonc';
  try {
    const verdict = await judge(language, text, sharedStart(old, text));
    if (typeof verdict === 'string') return undefined;
    const isNew = old.trim() ? (await judge(language, old, 0)) === 'parses' : !isDoubtful(language, text);
    return isNew ? describe(verdict, text, redact) : undefined;
  } catch {
    // Such as nesting too deep for the stack, or for the time allowed.
    return undefined;
  }
}

/** These grammars reject much valid code, such as C with macros. With no earlier text to go by, brackets must agree. */
function isDoubtful(language: Language, text: string): boolean {
  return (language === 'cpp' || language === 'css') && text.split('{').length === text.split('}').length;
}

const plain = (text: string) => text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');

function sharedStart(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

async function judge(language: Language, text: string, soundUpTo: number): Promise<Verdict> {
  if (language === 'json' || language === 'jsonc') return judgeJson(text, language === 'jsonc');
  if (language === 'shell') {
    const { parse } = await import('unbash');
    // Deep nesting takes it quadratic time, and only a script's timeout can stop synchronous code.
    const script: ReturnType<typeof parse> = runInNewContext('parse(text)', { parse, text }, { timeout: MAX_PARSE_MS });
    const [error] = script.errors ?? [];
    return error ? { at: error.pos, message: error.message } : 'parses';
  }
  if (!isGrammar(language)) return 'unknown';
  // Some grammars need the last line to be ended.
  const ended = text.endsWith('\n') ? text : `${text}\n`;
  const verdict = await withTree(language, ended, (root): Verdict => {
    const inTree = treeFault(root, soundUpTo);
    const inLayout = language === 'python' ? layoutFault(root, ended) : undefined;
    if (!inTree || !inLayout) return inTree ?? inLayout ?? 'parses';
    // On one line, the layout's message says more.
    return lineAt(text, inLayout.at) <= lineAt(text, inTree.at) ? inLayout : inTree;
  });
  return verdict ?? 'unknown';
}

async function judgeJson(text: string, isLenient: boolean): Promise<Verdict> {
  if (!text.trim() || parseJson(text) !== undefined) return 'parses';
  const { printParseErrorCode, visit } = await import('jsonc-parser');
  let fault: Fault | undefined;
  const onError = (code: number, at: number) => {
    const words = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
    fault ??= { at, message: words.toLowerCase() };
  };
  visit(text, { onError }, { disallowComments: !isLenient, allowTrailingComma: isLenient, allowEmptyContent: true });
  return fault ?? 'parses';
}

const lineAt = (text: string, at: number) => text.slice(0, at).split('\n').length;

function describe(fault: Fault, text: string, redact: (text: string) => string): SyntaxProblem {
  const at = Math.min(fault.at, text.trimEnd().length);
  const line = lineAt(text, at);
  const column = at - text.slice(0, at).lastIndexOf('\n');
  // Hiding a secret of several lines can leave fewer, so the place is found again.
  const shownLine = lineAt(redact(text.slice(0, at)), Infinity);
  const first = Math.max(1, shownLine - 2);
  const lines = redact(text)
    .trimEnd()
    .split('\n', shownLine + 1);
  const excerpt = lines.slice(first - 1).map((content, index) => {
    const from = first + index === shownLine && column > EXCERPT_WIDTH ? column - EXCERPT_WIDTH / 2 : 0;
    return `${first + index + line - shownLine}\t${from ? '…' : ''}${clip(content.slice(from).toWellFormed(), EXCERPT_WIDTH)}`;
  });
  return { line, column, message: fault.message, excerpt: excerpt.join('\n') };
}
