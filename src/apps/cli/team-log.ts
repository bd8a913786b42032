// Workers and a workflow's steps as lines of a log, live and in `pawl show`. Each line says whose it is.
import type { TeamEvent } from '../../agent/events/team-events.ts';
import { clip, count, formatDuration, oneLine } from '../../core/format.ts';
import { lastLines } from '../common/steps.ts';
import { disbanded, followTeam, type Member, type News, NO_TEAM } from '../common/team.ts';
import { describeDoing, describeSubtask, endOf, isDeed, isWorthTelling } from '../common/team-words.ts';
import { indented } from '../common/text.ts';
import type { Screen } from './terminal.ts';

const STYLES = { good: 'green', bad: 'red', neutral: 'yellow' } as const;
const REPORT_LINES = 6;

interface Detail {
  /** Afterwards the log names each worker's run, and holds the workflow's answer. */
  isStored?: boolean;
  isFull?: boolean;
}

export function createTeamLog(screen: Screen, { isStored, isFull }: Detail = {}) {
  let team = NO_TEAM;
  const tag = ({ name }: Member) => `[${oneLine(name)}]`;
  const short = (text: string) => (isFull ? text : clip(oneLine(text), 160));

  function print(news: News, now: number): void {
    if (news.type === 'planned') {
      screen.line(`Plan: ${count(team.subtasks.length, 'subtask')}`, 'bold');
      for (const subtask of team.subtasks) screen.line(indented(short(describeSubtask(subtask)), '    '));
    }
    if (news.type === 'answered' && isStored) screen.line(`\nAnswer:\n${indented(news.text.trim(), '  ')}`);
    if (!('member' in news) || !isWorthTelling(news.member, team)) return;
    const { member } = news;
    if (news.type === 'began') {
      const run = isStored && member.worker ? ` as run ${member.worker.run_id}` : '';
      screen.line(`${tag(member)} started${run}${member.title && `: ${short(member.title)}`}`, 'bold');
    }
    if (news.type === 'did' && isDeed(news.doing)) {
      screen.line(
        `${tag(member)} > ${oneLine(describeDoing(news.doing))}`,
        news.doing.type === 'retry' ? 'yellow' : 'cyan',
      );
    }
    if (news.type !== 'ended') return;
    const { verdict, word, use, remarks, report } = endOf(news);
    screen.line(`${tag(member)} ${word} (${[...use, formatDuration(now - member.since)].join(', ')})`, STYLES[verdict]);
    // The result of a `delegate` call follows, and says the same.
    const words = member.callId
      ? ''
      : [isFull ? report : lastLines(report, REPORT_LINES), ...remarks].join('\n').trim();
    if (words) screen.line(indented(words, '    '), 'dim');
  }

  return {
    tell(event: TeamEvent, now = performance.now()): void {
      const [next, news] = followTeam(team, event, now);
      team = next;
      if (news) print(news, now);
    },
    /** Where another process takes the run up. */
    restart(): void {
      team = disbanded(team);
    },
  };
}
