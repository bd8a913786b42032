import { once } from 'node:events';
import { foldersFor } from '../../../agent/setup.ts';
import { openStore } from '../../common/open-store.ts';
import { abortOnSignals } from '../../common/signals.ts';
import { listen } from '../../viewer/listen.ts';
import { FLAGS } from '../command-flags.ts';
import { portIn } from '../flag-values.ts';
import { parseFlags } from '../flags.ts';
import { openBrowser } from '../open-browser.ts';
import { findRun } from '../stored-runs.ts';
import { printJson, stderr, stdout } from '../terminal.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('view', args, FLAGS.view);
  const port = portIn(flags) ?? 0;
  const store = openStore();
  const run = flags.positionals.length || flags.has('last') ? await findRun(store, flags) : undefined;

  const stopped = once(abortOnSignals(), 'abort');
  const { url, close } = await listen(store, foldersFor(process.env), port, run?.id);
  if (flags.has('json')) printJson({ type: 'viewer', url });
  else {
    stdout.line(url);
    stderr.line('Whoever has this address can read your runs from this machine. Ctrl+C stops the viewer.', 'dim');
  }
  if (!flags.has('no-open')) openBrowser(url, process.env);
  await stopped;
  await close();
  return 0;
}
