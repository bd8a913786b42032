// The grammar forgives most faults of indentation, so Python's own rules for lines and blocks are applied here.
import type { Node } from 'web-tree-sitter';
import type { Fault } from './fault.ts';

interface Statement {
  at: number;
  indent: string;
  /** Its first word. */
  keyword: string;
  /** Its last character. */
  last: string;
}

interface Block {
  indent: string;
  /** The latest statement in it. */
  previous?: Statement;
}

const MAY_FOLLOW = new Map([
  ['elif', ['if', 'elif']],
  ['else', ['if', 'elif', 'for', 'while', 'except']],
  ['except', ['try', 'except']],
  ['finally', ['try', 'except', 'else']],
]);

export function layoutFault(root: Node, text: string): Fault | undefined {
  const blocks: Block[] = [{ indent: '' }];
  let before: Statement | undefined;
  const end = { at: text.trimEnd().length, indent: '', keyword: '', last: '' };
  for (const statement of [...statementsOf(codeOnly(root, text)), end]) {
    const message = problemWith(statement, before, blocks);
    if (message) return { at: statement.at, message };
    before = statement;
  }
  return undefined;
}

/** Also moves `blocks` on to this statement. */
function problemWith(statement: Statement, before: Statement | undefined, blocks: Block[]): string | undefined {
  const { indent, keyword } = statement;
  const outer = blocks.at(-1)?.indent ?? '';
  const step = Math.sign(widthOf(indent) - widthOf(outer));
  if (step !== Math.sign(indent.length - outer.length)) return 'tabs and spaces are mixed in the indentation';
  if (before?.last === ':') {
    if (step <= 0) return 'expected an indented block';
    blocks.push({ indent });
  } else if (step > 0) return 'unexpected indent';

  while (widthOf(indent) < widthOf(blocks.at(-1)?.indent ?? '')) {
    if (blocks.pop()?.previous?.keyword === 'try') return 'expected "except" or "finally"';
  }
  const block = blocks.at(-1) as Block;
  if (widthOf(indent) !== widthOf(block.indent)) return 'this indentation matches no outer block';
  const previous = block.previous?.keyword ?? '';
  block.previous = statement;
  if (previous === 'try' && keyword !== 'except' && keyword !== 'finally') return 'expected "except" or "finally"';
  return MAY_FOLLOW.get(keyword)?.includes(previous) === false ? `"${keyword}" continues no block here` : undefined;
}

function widthOf(indent: string): number {
  let width = 0;
  for (const character of indent) width += character === '\t' ? 8 - (width % 8) : 1;
  return width;
}

/** The text at the same offsets, with comments blank and strings as rows of quotes. */
function codeOnly(root: Node, text: string): string {
  let code = '';
  for (const { startIndex, endIndex, type } of root.descendantsOfType(['string', 'comment'])) {
    if (startIndex < code.length) continue;
    code += text.slice(code.length, startIndex) + (type === 'string' ? '"' : ' ').repeat(endIndex - startIndex);
  }
  return code + text.slice(code.length);
}

/** Lines, joined where a bracket is open or a backslash ends one. */
function statementsOf(code: string): Statement[] {
  const statements: Statement[] = [];
  let open: Statement | undefined;
  let depth = 0;
  for (const { 0: line, index } of code.matchAll(/[^\r\n]+/g)) {
    const content = line.trim();
    if (!content) continue;
    if (!open) {
      const indent = /^[ \t\f]*/.exec(line)?.[0] ?? '';
      const keyword = /^(?:async\s+)?([\p{ID_Continue}]*)/u.exec(content)?.[1] ?? '';
      open = { at: index + indent.length, indent: indent.slice(indent.lastIndexOf('\f') + 1), keyword, last: '' };
      statements.push(open);
    }
    for (const bracket of content.match(/[()[\]{}]/g) ?? []) depth += '([{'.includes(bracket) ? 1 : -1;
    open.last = content.slice(-1);
    if (depth <= 0 && open.last !== '\\') open = undefined;
  }
  return statements;
}
