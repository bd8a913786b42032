import { clip, listed, oneLine } from '../../core/format.ts';
import type { ShellCommand } from './shell-command.ts';

export const MAX_RUNNING_JOBS = 16;

export interface Job {
  id: number;
  command: ShellCommand;
  wasStopped: boolean;
}

/** The commands of one run that went on in the background. */
export interface Jobs {
  add(command: ShellCommand): Job;
  all(): readonly Job[];
  running(): Job[];
  stop(job: Job): Promise<void>;
  /** Gives those that were still running. */
  stopAll(): Promise<Job[]>;
}

/** Numbers go on from `lastId`, so that none means two things in one conversation. */
export function createJobs(lastId = 0): Jobs {
  const jobs: Job[] = [];
  const running = () => jobs.filter(({ command }) => command.isRunning());

  async function stop(job: Job): Promise<void> {
    job.wasStopped ||= job.command.isRunning();
    await job.command.stop();
  }

  return {
    add(command) {
      const job = { id: lastId + jobs.length + 1, command, wasStopped: false };
      command.mute();
      jobs.push(job);
      return job;
    },
    all: () => jobs,
    running,
    stop,
    async stopAll() {
      const stopping = running();
      await Promise.all(stopping.map(stop));
      return stopping;
    },
  };
}

export const START_IT_YOURSELF = 'To keep a server up, start it in another terminal.';

/** For the user, whom the model may just have told that a server is running. */
export function describeStopped(jobs: readonly Job[], redact: (text: string) => string): string {
  const commands = jobs.map(({ command }) => `\`${clip(oneLine(redact(command.text)), 60)}\``);
  return `Background jobs end with the agent's work, so Pawl stopped ${listed(commands, 3)}. ${START_IT_YOURSELF}`;
}
