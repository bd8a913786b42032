// Streams from real servers, kept beside the repository. Each folder's README states what its files hold.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createReader as anthropic } from '../../src/models/anthropic/reply.ts';
import { createReader as chat } from '../../src/models/chat/reply.ts';
import type { Draft } from '../../src/models/draft.ts';
import { createReader as gemini } from '../../src/models/gemini/reply.ts';
import { decodeEvents } from '../../src/models/http/events.ts';
import type { Protocol } from '../../src/models/protocol.ts';
import { createReader as responses } from '../../src/models/responses/reply.ts';
import { answered, ask, bodyOf, CLAUDE, connect, GEMINI, GPT, OPENROUTER, user } from './support.ts';

const ROOT = join(import.meta.dirname, '../../../shared/recorded-streams');

const FOLDERS = [
  { folder: 'anthropic-messages', id: CLAUDE, createReader: anthropic },
  { folder: 'chat-completions', id: OPENROUTER, createReader: chat },
  { folder: 'gemini', id: GEMINI, createReader: gemini },
  { folder: 'openai-responses', id: GPT, createReader: responses },
];

function wireBytes(folder: string, file: string): Buffer {
  const bytes = readFileSync(join(ROOT, folder, file));
  if (file.endsWith('.sse')) return bytes;
  const isNamed = folder === 'anthropic-messages' || folder === 'openai-responses';
  const lines = bytes.toString().split('\n').filter(Boolean);
  const events = lines.map((line) => `${isNamed ? `event: ${JSON.parse(line).type}\n` : ''}data: ${line}\n\n`);
  return Buffer.from(events.join('') + (folder === 'chat-completions' ? 'data: [DONE]\n\n' : ''));
}

function stated(folder: string, file: string) {
  const sections = readFileSync(join(ROOT, folder, 'README.md'), 'utf8').split('\n## ');
  const section = sections.find((candidate) => candidate.startsWith(`${file}\n`)) ?? '';
  const find = (pattern: RegExp) => pattern.exec(section)?.[1];
  const usageLine = find(/^- Usage: (.*)/m) ?? '';
  const count = (...names: string[]) =>
    names.reduce((sum, name) => sum + Number(new RegExp(`\\b${name} (\\d+)`).exec(usageLine)?.[1] ?? 0), 0);
  const usage = {
    input: count(
      'input_tokens',
      'cache_creation_input_tokens',
      'cache_read_input_tokens',
      'prompt_tokens',
      'promptTokenCount',
    ),
    output: count('output_tokens', 'completion_tokens', 'candidatesTokenCount', 'thoughtsTokenCount'),
    cacheRead: count('cache_read_input_tokens', 'cached_tokens', 'cachedContentTokenCount'),
    cacheWrite: count('cache_creation_input_tokens', 'cache_write_tokens'),
    reasoning: count('reasoning_tokens', 'thoughtsTokenCount'),
  };
  const refusalLength = Number(find(/refusal length: (\d+)/) ?? 0);
  return {
    values: {
      textLength: Number(find(/Text length: (\d+)/)) + refusalLength,
      reasoningLength: Number(find(/reasoning length: (\d+)/)),
      calls: [...section.matchAll(/^- Tool call: `(.+?)` `(.+)`, id (?:`(.+)`|absent)/gm)].map(
        ([, name, json, id]) => ({
          id: id ?? '',
          name,
          input: JSON.parse(json ?? ''),
        }),
      ),
      signatureLength: Number(find(/to keep, length: (\d+)/) ?? 0),
      usage: usageLine === 'none sent' ? undefined : usage,
    },
    stop: refusalLength ? 'refusal' : find(/^- Stop: `(.+)`/m),
    errorCode: find(/^- Error code: `(.+)`/m),
  };
}

function signatureLengthIn(value: unknown): number {
  const found = JSON.stringify(value ?? null).matchAll(/"(?:signature|thoughtSignature|encrypted_content)":"([^"]*)"/g);
  return [...found].reduce(
    (sum, [, signature = '']) => sum + (signature.startsWith('skip_') ? 0 : signature.length),
    0,
  );
}

function* piecesOf(bytes: Buffer, offset: number, size: number) {
  yield bytes.subarray(0, offset);
  for (let start = offset; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}

function decode(createReader: Protocol['createReader'], pieces: Iterable<Uint8Array>): Draft {
  const reader = createReader(() => {});
  const decoder = decodeEvents(reader.read);
  for (const piece of pieces) decoder.feed(piece);
  decoder.end();
  return reader.finish(decoder.state.sawDone);
}

if (!existsSync(ROOT)) {
  test('recorded streams', ({ skip }) => skip(`There are no recordings at ${ROOT}.`));
} else {
  const recordings = FOLDERS.flatMap((entry) =>
    readdirSync(join(ROOT, entry.folder))
      .filter((file) => /\.(sse|jsonl)$/.test(file))
      .map((file) => ({ ...entry, file })),
  );

  test('all sixteen recordings are found', () => expect(recordings.length).toBeGreaterThanOrEqual(16));

  describe.each(recordings)('$folder/$file', ({ folder, file, id, createReader }) => {
    const bytes = wireBytes(folder, file);
    const { values, stop, errorCode } = stated(folder, file);

    test('parses to the stated values', () => {
      const draft = decode(createReader, [bytes]);
      expect({
        textLength: draft.text.length,
        reasoningLength: draft.reasoning.length,
        calls: draft.calls.map((call) => ({ id: call.id, name: call.name, input: JSON.parse(call.arguments) })),
        signatureLength: signatureLengthIn(draft.native),
        usage: draft.usage,
      }).toEqual(values);
      if (errorCode) expect(JSON.stringify(draft.ending)).toMatch(new RegExp(`"type":"error".*"code":"?${errorCode}`));
      else expect(draft.ending).toMatchObject({ type: 'stop', reason: stop });
    });

    test('parses the same wherever it is split', () => {
      const whole = decode(createReader, [bytes]);
      // Each run cuts at every 251st byte, from its own offset: between them they cut at every position.
      for (let offset = 0; offset < 251; offset++) {
        expect(decode(createReader, piecesOf(bytes, offset, 251))).toEqual(whole);
      }
      expect(decode(createReader, piecesOf(bytes, 0, 1))).toEqual(whole);
    });

    test('over HTTP it is a failure, or a reply whose signature goes back', async () => {
      const outcome = await ask((await connect(id, [{ raw: bytes }])).model);
      expect(outcome.usage).toEqual(values.usage);
      if (outcome.type === 'failure') {
        expect([errorCode, outcome.kind]).toEqual(
          errorCode === '400' ? ['400', 'rejected'] : ['insufficient_quota', 'quota'],
        );
      } else {
        expect([errorCode, outcome.stop]).toEqual([undefined, stop === 'refusal' ? 'refused' : 'finished']);
        expect(signatureLengthIn(await bodyOf(id, [user('Go.'), ...answered(outcome)]))).toBe(values.signatureLength);
      }
    });
  });
}
