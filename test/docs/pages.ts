// The manual, as a Markdown reader sees it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { marked } from 'marked';
import { REPOSITORY } from '../support/project.ts';

export const PAGES = ['README.md', ...readdirSync(join(REPOSITORY, 'docs')).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith('.md'),
);

export const textOf = (page: string) => readFileSync(join(REPOSITORY, page), 'utf8');

export function tokensIn(markdown: string, ...types: string[]): any[] {
  const found: unknown[] = [];
  marked.walkTokens(marked.lexer(markdown), (token) => void (types.includes(token.type) && found.push(token)));
  return found;
}

export interface Block {
  page: string;
  lang: string;
  text: string;
}

/** An indented block names no language. */
const guessed = (text: string) => (/^(pawl|npm|npx|node) /.test(text) ? 'sh' : 'text');

export const BLOCKS: Block[] = PAGES.flatMap((page) =>
  tokensIn(textOf(page), 'code').map(({ text, lang = guessed(text) }) => ({ page, lang, text })),
);

export const blocksIn = (page: string, lang: string) =>
  BLOCKS.filter((block) => block.page === page && block.lang === lang).map(({ text }) => text);

/** The commands of a shell block, with continued lines joined. */
export const linesOf = (text: string) =>
  text
    .replace(/\\\n\s*/g, '')
    .split('\n')
    .filter((line) => !/^\s*(#|$)/.test(line));
