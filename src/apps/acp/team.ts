// Workers and a workflow's steps as tool calls, and the plan strategy's subtasks as the protocol's plan.
import { randomUUID } from 'node:crypto';
import type { TeamEvent } from '../../agent/events/team-events.ts';
import { clip, oneLine } from '../../core/format.ts';
import { fenced } from '../common/markdown.ts';
import { disbanded, followTeam, type Member, type News, NO_TEAM } from '../common/team.ts';
import { describeDoing, describeSubtask, describeUse, endOf, isDeed, isWorthTelling } from '../common/team-words.ts';
import { visible } from '../common/text.ts';
import type { Cards } from './cards.ts';
import { literal, shown } from './markdown.ts';
import type { Post } from './outbox.ts';

const STATUSES = { pending: 'pending', in_progress: 'in_progress', done: 'completed', failed: 'pending' } as const;

function titleOf({ name, title, worker, isStep }: Member): string {
  const use = worker ? describeUse(worker).join(', ') : '';
  const what = clip(oneLine(`${isStep ? 'Step' : 'Worker'} ${name}${title && `: ${title}`}`), 160);
  return visible(use ? `${what} (${use})` : what);
}

export function createTeamCards(cards: Cards, post: Post, say: (markdown: string) => void) {
  let team = NO_TEAM;
  let lastPlan = '[]';
  const cardIds = new Map<string, string>();

  function begin(member: Member): string {
    // A `delegate` call has its card already.
    const id = member.callId && cards.get(member.callId)?.isOpen ? member.callId : randomUUID();
    cardIds.set(member.id, id);
    if (id === member.callId) cards.retitle(id, titleOf(member));
    else cards.add({ toolCallId: id, title: titleOf(member), kind: 'other' }, 'in_progress');
    return id;
  }

  function end(news: Extract<News, { type: 'ended' }>, id: string): void {
    const { verdict, word, remarks, report } = endOf(news);
    const facts = shown(literal([`${word[0]?.toUpperCase()}${word.slice(1)}.`, ...remarks].join('\n')));
    cardIds.delete(news.member.id);
    cards.retitle(id, titleOf(news.member));
    // That card ends with the call, whose result is the report.
    if (id === news.member.callId && verdict !== 'neutral') return;
    cards.finish(id, verdict === 'good' ? 'completed' : 'failed', [...(report ? [shown(fenced(report))] : []), facts]);
  }

  function show(news: News): void {
    if (news.type === 'answered') say(news.text);
    if (!('member' in news) || !isWorthTelling(news.member, team)) return;
    const id = cardIds.get(news.member.id) ?? begin(news.member);
    if (news.type === 'changed') cards.retitle(id, titleOf(news.member));
    if (news.type === 'did' && isDeed(news.doing)) cards.addOutput(id, `${describeDoing(news.doing)}\n`);
    if (news.type === 'ended') end(news, id);
  }

  function showPlan(): void {
    const entries = team.subtasks.map((subtask) => ({
      content: visible(`${subtask.status === 'failed' ? 'Failed: ' : ''}${describeSubtask(subtask)}`),
      priority: 'medium' as const,
      status: STATUSES[subtask.status],
    }));
    if (JSON.stringify(entries) !== lastPlan) post({ sessionUpdate: 'plan', entries });
    lastPlan = JSON.stringify(entries);
  }

  return {
    tell(event: TeamEvent): void {
      const [next, news] = followTeam(team, event, 0);
      team = next;
      if (news) show(news);
      showPlan();
    },
    settle(): void {
      team = disbanded(team);
      cardIds.clear();
    },
  };
}
