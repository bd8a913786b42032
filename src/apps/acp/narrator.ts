// Turns what happens in a conversation into the protocol's updates, live and in a replay alike.

import { randomUUID } from 'node:crypto';
import type { ChatEvent, Heard } from '../../agent/chat/chat.ts';
import { clip, formatBytes, formatDuration, oneLine } from '../../core/format.ts';
import { fenced } from '../common/markdown.ts';
import { describeStatus } from '../common/receipt.ts';
import { CUT_OFF, describeCompaction, describeRetry, describeTakeover, PURPOSES } from '../common/steps.ts';
import { isOfTeam } from '../common/team.ts';
import { visible } from '../common/text.ts';
import type { Block } from '../common/ui.ts';
import { createCards, outputOf } from './cards.ts';
import { changeInArguments, describeTool, diffOf } from './describe-tool.ts';
import { lastWordsOf } from './ending.ts';
import { markdownOf, shown } from './markdown.ts';
import { createMessages } from './messages.ts';
import type { Post } from './outbox.ts';
import { createTeamCards } from './team.ts';

/** The protocol cannot take text back. */
const VOIDED = 'The reply above broke off, and does not count.';

export type Narrator = ReturnType<typeof createNarrator>;

export function createNarrator(post: Post, workspace: string) {
  const messages = createMessages(post);
  const cards = createCards((update) => {
    if (update.sessionUpdate === 'tool_call') messages.pause();
    post(update);
  });
  const print = (block: Block) => messages.say(markdownOf(block));
  const team = createTeamCards(cards, post, sayAsModel);
  /** The card of the check, or of the user's own command, that is running. */
  let commandId = '';
  let hasChecked = false;
  let lastProgress = '';

  const cardOf = ({ call_id, name }: { call_id: string; name: string }) =>
    cards.get(call_id) ?? cards.add(describeTool({ call_id, name, arguments: '{}' }, workspace), 'pending');

  function sayAsModel(text: string): void {
    messages.finishReply({ text, reasoning: '' });
  }

  function startCommand(label: string, command: string): void {
    commandId = randomUUID();
    const title = visible(clip(oneLine(`${label}: ${command}`), 200));
    cards.add({ toolCallId: commandId, title, kind: 'execute', rawInput: { command } }, 'in_progress');
  }

  function finishCheck(check: Heard<'check_finished' | 'extra_check_finished'>): void {
    const verdict = shown(`${describeStatus(check)} (${formatDuration(check.duration_ms)})`);
    cards.finish(commandId, check.status === 'passed' ? 'completed' : 'failed', [...outputOf(check.output), verdict]);
  }

  function finishTool(event: Heard<'tool_finished'>): void {
    const { call, change = changeInArguments(call) } = cardOf(event);
    const diffs = event.status === 'ok' && change ? [diffOf(change)] : [];
    cards.finish(event.call_id, event.status === 'ok' ? 'completed' : 'failed', [...diffs, ...outputOf(event.output)]);
    const entries = event.plan?.map(({ text, status }) => ({
      content: visible(text),
      priority: 'medium' as const,
      status: status === 'done' ? ('completed' as const) : status,
    }));
    if (entries) post({ sessionUpdate: 'plan', entries });
  }

  /** A line for each quarter of a download. */
  function showProgress({ message, done_bytes: done = 0, total_bytes: total }: Heard<'progress'>): void {
    const text = total ? `${message}: ${25 * Math.floor((4 * done) / total)}% of ${formatBytes(total)}` : message;
    if (text !== lastProgress) print({ type: 'note', text });
    lastProgress = text;
  }

  function settle(): void {
    messages.endReply();
    team.settle();
    cards.abandonOpen();
  }

  function endTurn({ result }: Heard<'turn_ended'>): void {
    settle();
    const words = lastWordsOf(result, hasChecked);
    if (words) messages.say(words);
    hasChecked = false;
  }

  function tell(event: ChatEvent) {
    if (isOfTeam(event)) return team.tell(event);
    switch (event.type) {
      case 'text_delta':
        return messages.stream('text', event.text);
      case 'reasoning_delta':
        return messages.stream('reasoning', event.text);
      case 'request':
        if (messages.endReply()) print({ type: 'note', text: VOIDED });
        return;
      case 'retry': {
        const voided = messages.endReply() ? `${VOIDED} ` : '';
        return print({ type: 'warning', text: voided + describeRetry(event) });
      }
      case 'reply':
        messages.finishReply(event);
        if (event.stop === 'cut_off') print({ type: 'warning', text: CUT_OFF });
        cards.forgetFinished();
        for (const call of event.calls) cards.add(describeTool(call, workspace), 'pending');
        return;
      case 'inner_call':
        return void cards.add(describeTool(event, workspace), 'pending');
      case 'tool_started':
        return cards.start(cardOf(event).call.toolCallId);
      case 'tool_output':
        return cards.addOutput(event.call_id, event.text);
      case 'file_written': {
        const card = cards.get(event.call_id);
        if (card) card.change = event;
        return;
      }
      case 'tool_finished':
        return finishTool(event);
      case 'check_started':
        hasChecked = true;
        return startCommand('Check', event.command);
      case 'extra_check_started':
        return startCommand(PURPOSES[event.purpose], event.command);
      case 'shell_started':
        return startCommand('You ran', event.command);
      case 'check_output':
      case 'shell_output':
        return cards.addOutput(commandId, event.text);
      case 'check_finished':
      case 'extra_check_finished':
        return finishCheck(event);
      case 'shell_finished':
        return cards.finish(commandId, event.exit_code === 0 ? 'completed' : 'failed', outputOf(event.output));
      case 'review':
        if (event.status === 'findings') messages.say(`The reviewer found:\n\n${fenced(event.text)}`);
        return;
      case 'progress':
        return showProgress(event);
      case 'compaction':
        return print({ type: 'note', text: describeCompaction(event) });
      case 'model_changed':
        return print({ type: 'warning', text: describeTakeover(event) });
      case 'warning':
        return print({ type: 'warning', text: event.message });
      case 'turn_ended':
        return endTurn(event);
      case 'said':
        return messages.pause();
      case 'status':
      case 'approval':
      case 'notice':
        return;
    }
  }

  /** An editor shows a live prompt by itself. */
  function retell(event: ChatEvent): void {
    tell(event);
    if (event.type === 'said') messages.echo(event);
  }

  return { tell, retell, print, settle, cards, startTurn: messages.pause };
}
