import type { Json } from './json.ts';

export type Content = { type: 'text'; text: string } | Image;

/** `data` is Base64. */
export type Image = { type: 'image'; mediaType: ImageType; data: string };

/** What the user says in one go. */
export interface Said {
  text: string;
  images?: Image[];
  /** Who. By default, whoever started or resumed the run. */
  actor?: string;
}

export type ImageType = 'image/png' | 'image/jpeg' | 'image/gif' | 'image/webp';

export interface ToolCall {
  /** Never empty, and unique in its conversation. */
  id: string;
  name: string;
  /** JSON text as the model wrote it, so it may be broken or cut off. */
  arguments: string;
}

export interface UserMessage {
  role: 'user';
  content: Content[];
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  /** For people to read. What a provider needs back is in `native`. */
  reasoning: string;
  calls: ToolCall[];
  /**
   * The reply in its provider's own format, present when the fields above cannot rebuild it.
   * Providers sign their reasoning, so it goes back unchanged, and only to where it came from.
   * @internal
   */
  native?: { protocol: string; model: string; data: Json };
}

export interface ToolMessage {
  role: 'tool';
  callId: string;
  name: string;
  content: Content[];
  isError: boolean;
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

export const text = (value: string): Content => ({ type: 'text', text: value });

export function textOf(content: readonly Content[]): string {
  return content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n\n');
}
