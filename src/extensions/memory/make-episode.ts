// A run's episode, from its journal. No model is asked.
import { complaintIn } from '../../core/complaint.ts';
import { clip, listed, oneLine, shortPath } from '../../core/format.ts';
import { textOf } from '../../core/messages.ts';
import { asTyped } from '../skills/heading.ts';
import { dayOf } from './entry.ts';
import type { Episode, Failure } from './episodes.ts';
import { type Events, withArguments } from './from-journal.ts';

const MOST_FILES = 20;
const MOST_FAILURES = 3;
/** Looking around fixes nothing, and it is no news when it finds nothing. */
const ONLY_LOOKS = /^(cat|ls|head|tail|grep|rg|find|pwd|which|wc|diff|sed -n|git (status|diff|log|show))\b[^>&;]*$/;

interface Ended {
  run: string;
  workspace: string;
  outcome: string;
  changedFiles: string[];
  redact(text: string): string;
}

/** `files` and `commands` are what has been tried since. */
type Open = Failure & { isCheck: boolean; files: Set<string>; commands: string[] };

/** Undefined for mere talk: no file was changed, and nothing was run but to look. */
export async function makeEpisode(events: Events, ended: Ended): Promise<Episode | undefined> {
  const { run, workspace, outcome, changedFiles, redact } = ended;
  // Redacted before it is cut, which could split a secret.
  const short = (text: string, most: number) => clip(oneLine(redact(text)), most);
  const tasks = new Set<string>();
  const open = new Map<string, Open>();
  const fixed: Failure[] = [];
  let asked = '';

  function ran(command: string, hasPassed: boolean, output: string, isCheck: boolean): void {
    const failure = open.get(command);
    if (!hasPassed) {
      const error = failure?.error ?? short(complaintIn(redact(output)), 160);
      open.set(command, { command: short(command, 100), error, files: new Set(), commands: [], ...failure, isCheck });
      return;
    }
    open.delete(command);
    if (failure) fixed.push({ command: failure.command, error: failure.error, fix: fixOf(failure) });
    if (!isCheck) for (const other of open.values()) other.commands.push(short(command, 80));
  }

  for await (const step of withArguments(events)) {
    if (step.type === 'run_started') asked = asTyped(step.task);
    else if (step.type === 'user_message') asked = asTyped(step.text);
    else if (step.type === 'check_finished' && step.result.status !== 'not_run') {
      ran(step.result.command, step.result.status === 'passed', step.result.output, true);
    } else if (step.type === 'call_finished' && step.wrote) {
      tasks.add(asked);
      for (const { files } of open.values()) files.add(redact(shortPath(step.wrote.path, workspace)));
    } else if (step.type === 'call_finished' && step.name === 'bash' && ['ok', 'error'].includes(step.status)) {
      const command = String(step.args.command).trim();
      if (ONLY_LOOKS.test(command)) continue;
      tasks.add(asked);
      if (step.job === undefined && !step.isInterrupted)
        ran(command, step.status === 'ok', textOf(step.content), false);
    }
  }
  if (tasks.size === 0 && changedFiles.length === 0) return undefined;

  const [first = asked, ...later] = tasks;
  const unfixed = [...open.values()].sort((a, b) => Number(a.isCheck) - Number(b.isCheck)).slice(-1);
  return {
    run,
    date: dayOf(new Date()),
    task: [short(first, 300), ...later.slice(-2).map((task) => short(task, 120))].join(' Then: '),
    outcome,
    files: changedFiles.slice(0, MOST_FILES).map(redact),
    failures: [...fixed, ...unfixed.map(({ command, error }) => ({ command, error }))].slice(-MOST_FAILURES),
  };
}

function fixOf({ files, commands }: Open): string {
  const edits = files.size ? [`editing ${listed([...files], 4)}`] : [];
  return [...edits, ...commands.slice(-2).map((command) => `\`${command}\``)].join(' and ') || 'another try';
}
