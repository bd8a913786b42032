// Where one attempt's files live, from the start to the hidden check. It is inside Pawl's data folder, which the
// sandbox hides, so no attempt can see another's solution or the tests that another is being graded with.
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { openRedaction } from '../../agent/parts/redaction.ts';
import { choosePlace } from '../../agent/parts/walls.ts';
import { workspaceFolder } from '../../agent/places.ts';
import { type Settings, toMilliseconds } from '../../agent/settings/settings.ts';
import { foldersFor, setUp } from '../../agent/setup.ts';
import { complaintIn } from '../../core/complaint.ts';
import { clip, KIB, oneLine } from '../../core/format.ts';
import { waitFor } from '../../core/timing.ts';
import { removeFolder } from '../../environments/folders.ts';
import { type Files, layOver } from './tasks/files.ts';
import { commitAll } from './tasks/git.ts';
import { plainName, type Task } from './tasks/task.ts';

const SEARCHED_BYTES = 64 * KIB;
const KEPT_OUTPUT_BYTES = 4 * KIB;
const SETUP_TIMEOUT = '30m';

export interface Bench {
  /** Holds the workspaces. */
  folder: string;
  /** The walls: the same for the agent, the set-up and the checks. */
  walls: Settings;
  /** The user's command that installs a task's dependencies. */
  setup?: string;
  signal: AbortSignal;
}

export interface Checked {
  /** Null where it ran out of time. */
  exitCode: number | null;
  /** Its end. */
  output: string;
  /** The line that seems to say why it failed. */
  complaint: string;
}

/** The task's name comes last, since some builds go by the name of their folder. */
export function newWorkspace({ folder }: Bench, task: Pick<Task, 'id'>): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return join(realpathSync(mkdtempSync(join(folder, 'w'))), plainName(basename(task.id)));
}

/** A repository with one commit and no past. Gives that commit. */
export async function fillWorkspace(bench: Bench, workspace: string, files: Files): Promise<string> {
  layOver(workspace, files);
  const commit = await commitAll(workspace, files.keys());
  if (!bench.setup) return commit;
  const online = { ...bench, walls: { ...bench.walls, network: 'on' as const } };
  const { exitCode, complaint } = await runIn(online, workspace, bench.setup, SETUP_TIMEOUT);
  if (exitCode === 0) return commit;
  throw new Error(
    `The --setup command ${exitCode === null ? 'ran out of time' : `exited with ${exitCode}`}: ${complaint}`,
  );
}

/** Its package caches go too: they may hold what was compiled from the hidden tests. */
export function removeWorkspace(workspace: string): void {
  removeFolder(join(workspaceFolder(foldersFor(process.env), workspace), 'cache'));
  removeFolder(dirname(workspace));
}

/** The agent's code runs here too, so it runs within the agent's walls. Rejects once the signal is aborted. */
export async function runIn(bench: Bench, workspace: string, command: string, timeout: string): Promise<Checked> {
  // Set up from outside, since a .pawl/config.json in the workspace may be the agent's.
  const setup = { ...setUp({ ...bench.walls, cwd: '/' }), workspace, project: workspace };
  const redaction = openRedaction(setup);
  const environment = await (await choosePlace(setup)).open(redaction.env, []);
  try {
    let [head, tail] = [Buffer.alloc(0), Buffer.alloc(0)];
    const keep = (chunk: Uint8Array) => {
      if (head.length < SEARCHED_BYTES) head = Buffer.concat([head, chunk]);
      tail = Buffer.concat([tail, chunk]).subarray(-KEPT_OUTPUT_BYTES);
    };
    // The trap keeps bash there to report a death by a signal.
    const running = await environment.start(['bash', '-c', `export CI=1; trap : EXIT; ${command}`], keep);
    const waited = await waitFor(running.exited, toMilliseconds(timeout), bench.signal);
    await running.stop();
    bench.signal.throwIfAborted();
    const output = redaction.text(String(tail)).trim();
    const complaint = clip(oneLine(complaintIn(`${redaction.text(String(head))}\n${output}`)), 300);
    return { exitCode: waited.type === 'done' ? waited.value : null, output, complaint };
  } finally {
    await environment.close();
  }
}
