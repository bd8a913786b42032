import type { LlamaModel, Token } from './llama-types.ts';

const NORMAL = 1;
/** Enough for any character, and a bound on how long bytes that are no character are held. */
const MAX_PENDING_TOKENS = 8;

/** Takes the next token and gives its text. A character that is split over tokens comes with the last of them. */
export type Decoder = (token: Token) => string;

export function streamDecoder(model: LlamaModel): Decoder {
  const { model: kind, tokens, token_type: types } = model.fileInfo.metadata.tokenizer?.ggml ?? {};
  return kind === 'gpt2' && tokens && types ? byteLevelDecoder(tokens, types) : libraryDecoder(model);
}

/** For these vocabularies llama.cpp may tidy the spaces as if in prose, and turn `cd ..` into `cd..`. */
function byteLevelDecoder(spellings: readonly string[], types: readonly number[]): Decoder {
  // A byte is spelled as itself if it is a visible Latin-1 character. The others are numbered from U+0100.
  const bytes = Array.from({ length: 256 }, (_, byte) => byte);
  const invisible = bytes.filter((byte) => byte <= 0x20 || (byte >= 0x7f && byte <= 0xa0) || byte === 0xad);
  const byteOf = (letter: string) => invisible[letter.charCodeAt(0) - 0x100] ?? letter.charCodeAt(0);
  const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
  return (token) => {
    const spelling = spellings[token] ?? '';
    return types[token] === NORMAL ? utf8.decode(Uint8Array.from(spelling, byteOf), { stream: true }) : spelling;
  };
}

function libraryDecoder(model: LlamaModel): Decoder {
  // With nothing before it, a token loses its leading space.
  const before = model.tokenize('\n', true);
  let pending: Token[] = [];
  return (token) => {
    pending.push(token);
    const text = model.detokenize(pending, true, before);
    if (text.endsWith('\uFFFD') && pending.length < MAX_PENDING_TOKENS) return '';
    pending = [];
    return text;
  };
}
