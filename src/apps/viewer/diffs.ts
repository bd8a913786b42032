// A run's changes, from its snapshots.
import { snapshotsOf } from '../../agent/places.ts';
import { messageOf } from '../../core/errors.ts';
import type { UserFolders } from '../../core/folders.ts';
import { count } from '../../core/format.ts';
import { NEW_RUN, type RunState } from '../../core/run-state.ts';
import { agentDiff } from '../../workspace/changes/agent-diff.ts';
import { pathsMeantBy, readLedger } from '../../workspace/changes/history.ts';
import { type Patch, patchOf } from '../../workspace/changes/patch.ts';
import type { Snapshots } from '../../workspace/snapshots.ts';
import { type Change, isFile } from '../../workspace/store/trees.ts';
import { blame } from './blame.ts';
import type { Changes, Diff, FilePatch, PatchLine, RunRecord } from './data.ts';
import { redactorFor } from './redactor.ts';

const MOST_FILES = 200;
const MOST_LINES = 5000;

export type Diffs = ReturnType<typeof openDiffs>;

/** Close it after use. `own` are the run's snapshots, where those may not be on this machine. */
export function openDiffs(folders: UserFolders, record: RunRecord, own?: Snapshots) {
  const [{ workspace }, { env }] = [record.facts, process];
  const opened = new Map<string, Snapshots>(own && [[workspace, own]]);
  let redacting: Promise<(text: string) => string> | undefined;

  function snapshotsAt(root: string): Snapshots {
    const snapshots = opened.get(root) ?? snapshotsOf({ workspace: root, folders, env }, NEW_RUN);
    opened.set(root, snapshots);
    return snapshots;
  }

  async function redacted(file: FilePatch): Promise<FilePatch> {
    redacting ??= redactorFor(record, folders, snapshotsAt);
    const redact = await redacting;
    const lines = file.lines.slice(0, MOST_LINES);
    // The NUL, which no text file holds, keeps a secret of several lines from being replaced as one.
    const texts = redact(lines.map(({ text }) => text).join('\n\0')).split('\n\0');
    const more = file.lines.length - lines.length;
    const rest: PatchLine[] = more
      ? [{ sign: '@', text: `${count(more, 'more line')}. pawl diff shows them all.` }]
      : [];
    return {
      ...file,
      path: redact(file.path),
      lines: [...lines.map((line, n) => ({ ...line, text: texts[n] ?? '' })), ...rest],
    };
  }

  async function diffOf<T>(list: () => Promise<T[]>, patch: (file: T) => Promise<FilePatch>): Promise<Diff> {
    const files: FilePatch[] = [];
    try {
      const all = await list();
      for (const file of all.slice(0, MOST_FILES)) files.push(await redacted(await patch(file)));
      return {
        files,
        problem: all.length > files.length ? `And ${count(all.length - files.length, 'more file')}.` : undefined,
      };
    } catch (error) {
      return {
        files,
        problem: `The snapshots cannot be read. They may have been pruned, or be on another machine. ${messageOf(error)}`,
      };
    }
  }

  /** What differs between two snapshots, without ignored files. */
  function between({ workspace: root, from, to, only }: Changes): Promise<Diff> {
    const isMeant = pathsMeantBy(only);
    return diffOf(
      async () =>
        (await snapshotsAt(root).diff(from, to)).filter(({ path, isIgnored }) => isMeant(path) && (only || !isIgnored)),
      async ({ path, before, after }) => {
        const { objects } = await snapshotsAt(root).store();
        return parsed(path, after ? (before ? 'modified' : 'added') : 'deleted', patchOf(objects, path, before, after));
      },
    );
  }

  /** What `pawl diff` shows, with the step behind each line. */
  function overall({ checkpoints }: RunState): Promise<Diff> {
    return diffOf(
      async () => (checkpoints.length < 2 ? [] : agentDiff(snapshotsAt(workspace), checkpoints)),
      async (diff) => {
        const { objects } = await snapshotsAt(workspace).store();
        const { standing } = await readLedger(snapshotsAt(workspace), checkpoints);
        const textIn = (side: Change['before']) => (isFile(side) && objects.get(side.id)?.toString()) || '';
        function* edits() {
          for (const { step, author, before, after } of standing.get(diff.path) ?? [])
            yield { step: author ?? step, before: textIn(before), after: textIn(after) };
        }
        const file = parsed(diff.path, diff.status, diff);
        if (file.added + file.removed > 0) blame(file.lines, edits());
        return file;
      },
    );
  }

  const close = async () => void (await Promise.all([...opened.values()].map((snapshots) => snapshots.close())));
  return { between, overall, close };
}

function parsed(path: string, status: FilePatch['status'], { patch, added, removed }: Patch): FilePatch {
  const lines: PatchLine[] = [];
  let [old, now, isInHunk] = [0, 0, false];
  for (const line of patch.slice(0, -1).split('\n')) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [old, now, isInHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    if (line.startsWith('diff ')) isInHunk = false;
    const [sign, text] = [isInHunk ? line[0] : undefined, line.slice(1)];
    if (sign === '-') lines.push({ sign, text, number: old++ });
    else if (sign === '+' || sign === ' ') lines.push({ sign, text, number: now++ });
    else if (!/^(diff|---|\+\+\+|new file|deleted file) /.test(line)) lines.push({ sign: '@', text: line });
    if (sign === ' ') old++;
  }
  return { path, status, added, removed, lines };
}
