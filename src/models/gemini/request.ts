// Gemini's streamGenerateContent.

import type {
  Content as GeminiContent,
  GenerationConfig,
  Part,
  ThinkingConfig,
  ThinkingLevel,
  Tool,
} from '@google/genai';
import type { Content, Image } from '../../core/messages.ts';
import type { Effort, ModelRequest } from '../../core/model.ts';
import { isBlank, objectIn } from '../fields.ts';
import { type AssistantTurn, type Result, type Turn, toTurns } from '../history.ts';
import { from, withCalls } from '../native.ts';
import { type Protocol, schemaOf, unlessEmpty } from '../protocol.ts';
import type { Target } from '../target.ts';
import { createReader } from './reply.ts';

/** The SDK has types for the body's parts but not for the whole, and its enums exist only at run time. */
interface Body {
  generationConfig: Omit<GenerationConfig, 'thinkingConfig'> & {
    thinkingConfig?: Omit<ThinkingConfig, 'thinkingLevel'> & { thinkingLevel?: `${ThinkingLevel}` };
  };
  systemInstruction?: GeminiContent;
  tools?: Tool[];
  continuationToken?: string;
  contents: GeminiContent[];
}

const LEVELS: Partial<Record<Effort, `${ThinkingLevel}`>> = { low: 'LOW', medium: 'MEDIUM', high: 'HIGH' };
/** Google's stand-in for the signature of a call that Gemini did not make. */
const UNSIGNED = 'skip_thought_signature_validator';

export const protocol: Protocol = {
  path: ({ name }) => `/models/${encodeURIComponent(name)}:streamGenerateContent?alt=sse`,
  headers: ({ apiKey = '' }) => ({ 'x-goog-api-key': apiKey }),
  encode,
  createReader,
};

function encode(request: ModelRequest, target: Target) {
  const turns = toTurns(request, from('gemini', target.id));
  const last = turns.at(-1);
  // A paused reply is continued by asking the same question again, with its token.
  const question = turns.slice(0, turns.findLastIndex((turn) => turn.role !== 'assistant') + 1);
  const functionDeclarations = unlessEmpty(
    request.tools.map((tool) => ({
      name: tool.name,
      description: tool.description,
      parametersJsonSchema: schemaOf(tool),
    })),
  );
  const thinkingLevel = target.effort && LEVELS[target.effort];
  const body = {
    generationConfig: {
      maxOutputTokens: target.maxOutputTokens,
      thinkingConfig: target.reasons ? { includeThoughts: true, thinkingLevel } : undefined,
    },
    systemInstruction: isBlank(request.system) ? undefined : { parts: [{ text: request.system }] },
    tools: functionDeclarations && [{ functionDeclarations }],
    continuationToken: last?.role === 'assistant' ? last.native?.resume : undefined,
    contents: toContents(question),
  } satisfies Body;
  return { body };
}

function toContents(turns: readonly Turn[]): GeminiContent[] {
  const contents: { role: 'user' | 'model'; parts: Part[] }[] = [];
  for (const turn of turns) {
    const previous = contents.at(-1);
    if (turn.role === 'user') {
      contents.push({ role: 'user', parts: turn.content.map(toPart) });
    } else if (turn.role === 'results') {
      const calls = previous?.parts.filter((part) => part.functionCall) ?? [];
      contents.push({
        role: 'user',
        parts: turn.results.map((result, n) => toResponse(result, calls[n]?.functionCall?.id)),
      });
    } else {
      const parts = withSignedCall(nativeParts(turn) ?? plainParts(turn));
      if (previous?.role === 'model') previous.parts.push(...parts);
      else if (parts.length > 0) contents.push({ role: 'model', parts });
    }
  }
  return contents;
}

const toInlineData = (image: Image) => ({ inlineData: { mimeType: image.mediaType, data: image.data } });

const toPart = (part: Content): Part => (part.type === 'text' ? { text: part.text } : toInlineData(part));

/** `id` is the call's as Gemini knows it: older models give none, and expect none. */
function toResponse({ call, text, images, isError }: Result, id: string | undefined): Part {
  const response = isError ? { error: text } : { output: text };
  return { functionResponse: { id, name: call.name, response, parts: unlessEmpty(images.map(toInlineData)) } };
}

function plainParts({ text, calls }: AssistantTurn): Part[] {
  const parts = calls.map(({ id, name, input }) => ({ functionCall: { id, name, args: input } }));
  return text ? [{ text }, ...parts] : parts;
}

function nativeParts({ native, calls }: AssistantTurn): Part[] | undefined {
  const parts = withCalls(
    native?.parts ?? [],
    (part) => Boolean(part.functionCall),
    calls,
    (part, { id, name, input }) => {
      const original = objectIn(part.functionCall);
      return { ...part, functionCall: { ...original, ...(original.id ? { id } : {}), name, args: input } };
    },
  );
  return parts?.length ? (parts as Part[]) : undefined;
}

/** Of a reply's calls the first must be signed. */
function withSignedCall(parts: Part[]): Part[] {
  const first = parts.find((part) => part.functionCall);
  return parts.map((part) =>
    part === first && !part.thoughtSignature ? { ...part, thoughtSignature: UNSIGNED } : part,
  );
}
