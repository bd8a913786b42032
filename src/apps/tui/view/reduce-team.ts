// Workers and a workflow's steps: each is live while it works, and printed once when it ends.
import type { TeamEvent } from '../../../agent/events/team-events.ts';
import { count, formatDuration } from '../../../core/format.ts';
import { followTeam, type News, type Team } from '../../common/team.ts';
import { describeDoing, describeSubtask, endOf, isDeed, isWorthTelling } from '../../common/team-words.ts';
import { addText, endReply } from './reduce-reply.ts';
import { type Entry, NOTHING_YET, type Reduced, type State, type Step } from './state.ts';

export function reduceTeam(state: State, event: TeamEvent, now: number): Reduced {
  const [team, news] = followTeam(state.team, event, now);
  const callId = event.type === 'worker_started' && news && 'member' in news ? news.member.callId : undefined;
  const running = state.running.map((each) => (each.id === callId ? { ...each, hasWorker: true } : each));
  return [{ ...state, team, running }, news ? entriesFor(news, team, now) : []];
}

function entriesFor(news: News, team: Team, now: number): Entry[] {
  switch (news.type) {
    case 'began':
      return news.member.isStep ? [] : [{ type: 'activity', name: news.member.name, text: 'started' }];
    case 'changed':
      return [];
    case 'did':
      return isDeed(news.doing) ? [{ type: 'activity', name: news.member.name, text: describeDoing(news.doing) }] : [];
    case 'ended': {
      // A step around others is told by them.
      const isTold = news.member.hasParts && news.failure === news.member.toldError;
      return isTold || !isWorthTelling(news.member, team) ? [] : [stepOf(news, now)];
    }
    case 'planned': {
      const heading = { name: 'plan', subject: '', notes: [count(team.subtasks.length, 'subtask')] };
      const gist = team.subtasks.map(describeSubtask);
      return [{ type: 'step', ...heading, verdict: 'good', output: gist.join('\n'), shownLines: 0, gist }];
    }
    case 'answered': {
      const [arriving, entries] = addText(NOTHING_YET, news.text, now);
      return [...entries, ...endReply(arriving, now)[1]];
    }
  }
}

function stepOf(news: Extract<News, { type: 'ended' }>, now: number): Step {
  const { name, title, since } = news.member;
  const { verdict, word, use, remarks, report } = endOf(news);
  const notes = [...(word === 'done' ? [] : [word]), ...use, ...(now > since ? [formatDuration(now - since)] : [])];
  // JSON is for the program.
  const opening = /^([[{]|```)/.test(report) ? [] : report.split('\n', 1).filter(Boolean);
  const output = [report, ...remarks].filter(Boolean).join('\n');
  const isFailure = verdict === 'bad';
  const folded = isFailure ? { shownLines: 5 } : { shownLines: 0, gist: [...opening, ...remarks] };
  return { type: 'step', name, subject: title, verdict, notes, output, ...folded, isTask: true };
}
