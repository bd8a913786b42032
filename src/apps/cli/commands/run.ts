import { runTask } from '../../../agent/run-task.ts';
import { setUp } from '../../../agent/setup.ts';
import { FLAGS } from '../command-flags.ts';
import { parseFlags } from '../flags.ts';
import { runHeadless } from '../headless.ts';
import { readsStdin, readTask } from '../read-task.ts';
import { optionsOf } from '../run-options.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('run', args, FLAGS.run);
  const setUpAgain = () => setUp({ ...optionsOf(flags), cwd: flags.value('C') });
  const setup = setUpAgain();
  const typed = await readTask(flags);
  const task = typed.startsWith('/') ? (await import('../called-skill.ts')).withSkillCalled(typed, setup) : typed;
  const isStdinSpent = readsStdin(flags);
  return runHeadless({ flags, setup, setUpAgain, isStdinSpent, work: (ready, signal) => runTask(ready, task, signal) });
}
