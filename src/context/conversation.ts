import type { RunEvent } from '../core/events.ts';
import { type Content, type Message, text } from '../core/messages.ts';
import type { ModelRequest, ToolSpec } from '../core/model.ts';

/** What the model sees, folded from a run's events. A message that has been sent never changes. */
export interface Conversation {
  apply(event: RunEvent): void;
  request(): ModelRequest;
  /** Whether images came in after the model's last reply. */
  hasNewImages(): boolean;
}

export function createConversation(): Conversation {
  let system = '';
  let tools: ToolSpec[] = [];
  let model = '';
  let concessions: string[] = [];
  const messages: Message[] = [];
  let sent = 0;
  const firstUnanswered = () => messages.findLastIndex(({ role }) => role === 'assistant') + 1;

  function addNotice(notice: Content): void {
    const last = messages.at(-1);
    // Some chat templates refuse a user message after a tool's, or drop the earlier reasoning when they meet one.
    if (last?.role === 'tool' && messages.length > sent)
      messages[messages.length - 1] = { ...last, content: [...last.content, notice] };
    else messages.push({ role: 'user', content: [notice] });
  }

  /** Results follow their calls at once, ahead of what the user said while those waited. */
  function addResult(result: Message): void {
    messages.splice(Math.max(sent, messages.findLastIndex(({ role }) => role !== 'user') + 1), 0, result);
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
      ({ system, tools, model } = event);
      messages.push({ role: 'user', content: [text(event.task)] });
    } else if (event.type === 'run_resumed') {
      if (event.model !== model) concessions = [];
      ({ tools, model } = event);
    } else if (event.type === 'model_changed') {
      model = event.model;
      concessions = [];
    } else if (event.type === 'user_message') {
      messages.push({ role: 'user', content: [text(event.text)] });
    } else if (event.type === 'request') {
      sent = messages.length;
    } else if (event.type === 'request_failed' && event.concession) {
      concessions = [...concessions, event.concession];
    } else if (event.type === 'reply') {
      messages.push(event.message);
    } else if (event.type === 'call_finished') {
      const { callId, name, content, status } = event;
      addResult({ role: 'tool', callId, name, content, isError: status !== 'ok' });
    } else if (event.type === 'notice') {
      addNotice(text(`[Pawl] ${event.text}`));
    } else if (event.type === 'images_withdrawn') {
      withdrawImages(event.reason);
    }
  }

  return {
    apply,
    request: () => ({ system, tools, messages: [...messages], concessions }),
    hasNewImages: () =>
      messages
        .slice(firstUnanswered())
        .some((message) => message.role !== 'assistant' && message.content.some(({ type }) => type === 'image')),
  };
}
