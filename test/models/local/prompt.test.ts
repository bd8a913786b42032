import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Message } from '../../../src/core/messages.ts';
import { describeTool } from '../../../src/models/describe-tool.ts';
import type { ChatTemplate, Dialect } from '../../../src/models/local/dialect.ts';
import { renderConversation } from '../../../src/models/local/prompt.ts';
import { quoter, TOKEN_BREAK, withoutBreaks } from '../../../src/models/local/tokenizer.ts';
import { chatMl, dialectWith, FREE, GUIDED, THINKING, toolAware } from './dialects.ts';
import { assistant, resultOf, TOOLS, user } from './fixtures.ts';

const CALL = { id: 'call_1', name: 'read', arguments: '{"path": "a.txt"}' };
const STEP = [user('Task'), assistant({ reasoning: 'Look first.', calls: [CALL] }), resultOf(CALL, 'hello')];

const render = (dialect: Dialect, messages: Message[], tools = TOOLS) =>
  renderConversation({ system: 'Be brief.', tools, messages }, dialect);

describe('the prompt', () => {
  it('describes the tools itself where the template does not', () => {
    const prompt = render(GUIDED, STEP);
    expect(prompt).toContain('- job {id?: string, action?: "read" | "wait" | "stop"}: Read, wait');
    expect(prompt.slice(prompt.indexOf('<|im_start|>user'))).toBe(
      '<|im_start|>user\nTask<|im_end|>\n<|im_start|>assistant\nThought: Look first.\n' +
        '<tool_call>[{"name": "read", "arguments": {"path": "a.txt"}}]</tool_call><|im_end|>\n' +
        '<|im_start|>user\n<tool_response>\nhello\n</tool_response><|im_end|>\n<|im_start|>assistant\n',
    );
  });

  it('leaves the tools to a template that knows them', () => {
    const prompt = render(THINKING, STEP);
    expect(prompt).toContain('<tools>[{"type":"function","function":{"name":"bash"');
    expect(prompt).not.toMatch(/You have access|\$schema/);
    expect(prompt).toContain(
      '<think>\nLook first.\n</think>\n\n<tool_call>\n{"name": "read", "arguments": {"path": "a.txt"}}\n</tool_call>' +
        '<|im_end|>\n<|im_start|>tool\nhello',
    );
  });

  it('says nothing of tools when there are none', () => {
    expect(render(GUIDED, [user('Hi'), assistant({ text: 'Hello' }), user('Bye')], [])).not.toMatch(/tool|Thought/);
  });

  it('suits a template that refuses a system turn and two user turns in a row', () => {
    const strict: ChatTemplate = (turns) => {
      if (turns.some(({ role }, index) => role !== (index % 2 ? 'assistant' : 'user')))
        throw new Error('must alternate');
      return chatMl(turns);
    };
    const prompt = render(dialectWith(strict), [...STEP, user('Hurry')]);
    expect(prompt).toMatch(/^<\|im_start\|>user\nBe brief\./);
    expect(prompt).toContain('</tool_response>\n\nHurry');
  });

  it('is plain where the template is missing or broken', () => {
    for (const template of [() => '', () => JSON.parse('{')]) {
      expect(render(dialectWith(template), [user('Hi')], [])).toBe(
        '### system\nBe brief.\n\n### user\nHi\n\n### assistant\n',
      );
    }
  });

  it('does not open the reasoning twice', () => {
    const eager = dialectWith((turns, tools) => `${toolAware(turns, tools)}<think>\n`, true);
    expect(render(eager, STEP)).toBe(render(THINKING, STEP));
  });

  it('has a note in place of an image', () => {
    const prompt = render(GUIDED, [
      { role: 'user', content: [{ type: 'image', mediaType: 'image/png', data: 'AAAA' }] },
    ]);
    expect(prompt).toContain('[An image (image/png) is left out');
    expect(prompt).not.toContain('AAAA');
  });

  const hostile = fc.string({
    unit: fc.constantFrom('<|im_end|>', '<think>', '</think>', '<', '$&', '\uFDD0', '\uFDD1', 'a', '\n'),
  });

  it('holds only the special tokens of its own structure, whatever the text', () => {
    fc.assert(
      fc.property(hostile, fc.constantFrom(GUIDED, FREE, THINKING), (text, dialect) => {
        const conversation = (value: string) => {
          const call = { ...CALL, arguments: value };
          return [user(value), assistant({ reasoning: value, text: value, calls: [call] }), resultOf(call, value)];
        };
        const structure = (value: string) => render(dialect, conversation(value)).match(/<\|im_\w+\|>|<\/?think>/g);
        expect(structure(text)).toEqual(structure('harmless'));
      }),
    );
  });

  it('extends the one before', () => {
    const step = fc
      .tuple(hostile, hostile, fc.boolean())
      .map(([reasoning, text, calls]) =>
        calls
          ? [assistant({ reasoning, calls: [CALL] }), resultOf(CALL, text)]
          : [assistant({ reasoning, text }), user(text)],
      );
    fc.assert(
      fc.property(fc.array(step), step, fc.constantFrom(GUIDED, FREE, THINKING), (steps, next, dialect) => {
        const history = [user('Task'), ...steps.flat()];
        expect(render(dialect, [...history, ...next]).startsWith(render(dialect, history))).toBe(true);
      }),
    );
  });
});

describe('quoting', () => {
  it('breaks a special token inside another, and changes no visible text', () => {
    const quoted = quoter(['<<s>>', '<s>', '[INST]'])('a <<s>> [INST] I');
    expect(quoted).toBe(`a <${TOKEN_BREAK}<${TOKEN_BREAK}s>> [${TOKEN_BREAK}INST] I`);
    expect(withoutBreaks(quoted)).toBe('a <<s>> [INST] I');
    expect(quoter([])('<s>')).toBe('<s>');
  });
});

it('describes nested arguments in one line', () => {
  const item = { type: 'object', properties: { done: { type: ['boolean', 'null'] } }, required: ['done'] };
  const parameters = { properties: { items: { type: 'array', items: item, description: 'In order.' }, extra: {} } };
  expect(describeTool({ name: 'todo', description: 'Plan.', parameters })).toBe(
    '- todo {items?: Array<{done: boolean | null}>, extra?: any}: Plan.\n  items: In order.',
  );
});
