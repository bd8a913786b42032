import { type ChatTemplate, type Dialect, plainTemplate, probeTemplate } from '../../../src/models/local/dialect.ts';
import { quoter } from '../../../src/models/local/tokenizer.ts';

/** Like SmolLM2's template: it ignores tools. */
export const chatMl: ChatTemplate = (turns) =>
  `${turns.map(({ role, content }) => `<|im_start|>${role}\n${content}<|im_end|>\n`).join('')}<|im_start|>assistant\n`;

/** Like Qwen's template: it presents tools and asks for calls. */
export const toolAware: ChatTemplate = (turns, tools) =>
  (tools ? `<tools>${JSON.stringify(tools)}</tools><tool_call>\n{"name": ...}\n</tool_call>\n` : '') + chatMl(turns);

export function dialectWith(template: ChatTemplate, thinks = false): Dialect {
  const quote = quoter(['<|im_start|>', '<|im_end|>', '<think>', '</think>', '<tool_call>']);
  return { ...probeTemplate(template, plainTemplate('</s>')), thinks, quote };
}

export const GUIDED = dialectWith(chatMl);
export const FREE = dialectWith(toolAware);
export const THINKING = dialectWith(toolAware, true);
