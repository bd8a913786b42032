import type { RunEvent } from '../core/events.ts';
import { type Content, type Message, text } from '../core/messages.ts';
import type { ModelRequest, ToolSpec } from '../core/model.ts';

/** What the model sees, folded from a run's events. A message that the model has answered never changes. */
export interface Conversation {
  apply(event: RunEvent): void;
  request(): ModelRequest;
  /** Whether images came in after the model's last reply. */
  hasNewImages(): boolean;
}

export function createConversation(): Conversation {
  let system = '';
  let tools: ToolSpec[] = [];
  const messages: Message[] = [];
  const firstUnanswered = () => messages.findLastIndex(({ role }) => role === 'assistant') + 1;

  function addNotice(notice: Content): void {
    const last = messages.at(-1);
    // Some chat templates refuse a user message after a tool's, or drop the earlier reasoning when they meet one.
    if (last?.role === 'tool') messages[messages.length - 1] = { ...last, content: [...last.content, notice] };
    else messages.push({ role: 'user', content: [notice] });
  }

  function withdrawImages(reason: string): void {
    const standIn = text(`[The provider did not accept this image: ${reason}]`);
    for (const message of messages.splice(firstUnanswered())) {
      if (message.role === 'assistant') continue;
      messages.push({ ...message, content: message.content.map((part) => (part.type === 'image' ? standIn : part)) });
    }
  }

  function apply(event: RunEvent): void {
    if (event.type === 'run_started') {
      ({ system, tools } = event);
      messages.push({ role: 'user', content: [text(event.task)] });
    } else if (event.type === 'reply') {
      messages.push(event.message);
    } else if (event.type === 'call_finished') {
      const { callId, name, content, status } = event;
      messages.push({ role: 'tool', callId, name, content, isError: status !== 'ok' });
    } else if (event.type === 'notice') {
      addNotice(text(`[Pawl] ${event.text}`));
    } else if (event.type === 'images_withdrawn') {
      withdrawImages(event.reason);
    }
  }

  return {
    apply,
    request: () => ({ system, tools, messages: [...messages] }),
    hasNewImages: () =>
      messages
        .slice(firstUnanswered())
        .some((message) => message.role !== 'assistant' && message.content.some(({ type }) => type === 'image')),
  };
}
