// A run's transcript, and after it that of each worker and reviewer.
import { pastOf } from '../../../agent/chat/chat-events.ts';
import type { Store } from '../../../core/store.ts';
import { code } from '../markdown.ts';
import { visible } from '../text.ts';
import { type RunTree, readTree, runsOf, type Warn } from './run-tree.ts';
import { markdownTranscript } from './transcript.ts';

export async function exportMarkdown(store: Store, runId: string, warn?: Warn): Promise<string> {
  const parts: string[] = [];
  for (const run of runsOf(await readTree(store, runId, warn))) {
    const worker = run.header.id === runId ? undefined : run.name;
    parts.push(await markdownTranscript(run.header.id, pastOf(store, run.header), worker));
    parts.push(...originsOf(run));
    for (const gap of run.gaps) parts.push(visible(`**Incomplete** ${code(gap)}\n`));
    if (!hasEnded(run)) parts.push(run.isLive ? 'This run is still going.\n' : 'This run has no ending.\n');
  }
  return parts.join('\n');
}

const originsOf = ({ entries }: RunTree) =>
  entries.flatMap(({ event, step }) =>
    event.type === 'run_forked' || event.type === 'run_branched'
      ? visible(`**Copied** up to step ${step} from run ${code(event.from)}.\n`)
      : [],
  );

const hasEnded = ({ entries }: RunTree) =>
  entries.findLast(({ event }) => event.type === 'run_finished' || event.type === 'run_resumed')?.event.type ===
  'run_finished';
