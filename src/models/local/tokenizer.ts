import { escapeRegExp } from '../../core/format.ts';
import type { LlamaModel, Token } from './llama-types.ts';

/**
 * Where the tokenizer must start afresh. Put inside the spelling of a special token, it keeps that spelling from
 * becoming the token. It is a Unicode noncharacter, which is reserved for a program's internal use.
 */
export const TOKEN_BREAK = '\uFDD0';

const CONTROL = 3;
const USER_DEFINED = 4;

/** The spellings of tokens that give a prompt its structure, such as `<|im_end|>` and `<tool_response>`. */
export function specialSpellings(model: LlamaModel): string[] {
  const { tokens = [], token_type: types = [] } = model.fileInfo.metadata.tokenizer?.ggml ?? {};
  // Some vocabularies also list runs of spaces as user-defined, and those are ordinary text.
  return tokens.filter((text, id) => (types[id] === CONTROL || types[id] === USER_DEFINED) && /^[<[].+/.test(text));
}

/** Makes a function that keeps text from users and tools from posing as the prompt's structure. */
export function quoter(spellings: readonly string[]): (text: string) => string {
  const alternatives = spellings.map(escapeRegExp).join('|');
  const firstCharacter = new RegExp(`(?=${alternatives || '(?!)'}).`, 'g');
  return (text) => text.replace(/[\uFDD0-\uFDEF]/g, '\uFFFD').replace(firstCharacter, `$&${TOKEN_BREAK}`);
}

/** The text that the model reads. */
export const withoutBreaks = (prompt: string) => prompt.replaceAll(TOKEN_BREAK, '');

export function tokenize(model: LlamaModel, prompt: string): Token[] {
  const tokens = prompt
    .split(TOKEN_BREAK)
    .flatMap((piece, index) => (index === 0 ? model.tokenize(piece, true) : tokenizeMidText(model, piece)));
  const { bos, shouldPrependBosToken } = model.tokens;
  return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens;
}

/** Some tokenizers put a space at the start of a text. Tokenizing after a line break, and dropping that, avoids it. */
function tokenizeMidText(model: LlamaModel, piece: string): Token[] {
  const lead = model.tokenize('\n', true);
  const tokens = model.tokenize(`\n${piece}`, true);
  return lead.every((token, index) => tokens[index] === token)
    ? tokens.slice(lead.length)
    : model.tokenize(piece, true);
}
