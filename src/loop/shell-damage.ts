// What a command broke that the file tools would have refused to.
import { decodeText } from '../core/encoding.ts';
import { listed } from '../core/format.ts';
import type { Checkpoint } from '../core/snapshot.ts';
import { hasSyntaxCheck } from '../syntax/source/languages.ts';
import type { Entry, FileChange, Snapshots } from '../workspace/snapshots.ts';
import type { Run } from './run.ts';

/** A formatter or a checkout changes thousands, and none of them by hand. */
const MAX_PARSED_FILES = 50;
const MAX_REPORTED_FILES = 5;

interface Aftermath {
  snapshots: Snapshots;
  earlier: Checkpoint;
  later: Checkpoint;
  changes: FileChange[];
  /** The files that the run has made itself. */
  created: Set<string>;
  redact(text: string): string;
}

/** Notes for the model. */
export const damageIn = async (run: Run, aftermath: Aftermath): Promise<string[]> => [
  ...(await discardedWork(run, aftermath)),
  ...(await brokenFiles(aftermath)),
];

async function discardedWork(run: Run, { snapshots, earlier, later, changes, created }: Aftermath): Promise<string[]> {
  if (!changes.some((change) => change.before)) return [];
  const { findDiscarded } = await import('../workspace/changes/discarded.ts');
  const discarded = await findDiscarded(snapshots, earlier, later, created);
  if (!discarded.length) return [];
  const lost = `discarded uncommitted work in ${listed(discarded)}`;
  const remedy = `pawl undo ${run.id} --to ${run.state.steps - 1}`;
  await run.warnOnce(`Step ${run.state.steps} ${lost}. A snapshot holds it. To get it back: ${remedy}`);
  return [`[This ${lost}. Pawl has a copy, and the user has been told. If you did not mean that, say so.]`];
}

async function brokenFiles({ snapshots, changes, redact }: Aftermath): Promise<string[]> {
  const { objects } = await snapshots.store();
  function textOf(entry: Entry | undefined): string | undefined {
    const bytes = entry?.kind === 'file' ? objects.get(entry.id) : undefined;
    return bytes && decodeText(bytes)?.text;
  }
  const sources = changes.filter(({ path, after, isIgnored }) => after && !isIgnored && hasSyntaxCheck(path));
  const notes: string[] = [];
  for (const { path, before, after } of sources.slice(0, MAX_PARSED_FILES)) {
    const { newSyntaxError } = await import('../syntax/source/check.ts');
    const text = textOf(after);
    const error = text === undefined ? undefined : await newSyntaxError(path, textOf(before), text, redact);
    if (!error) continue;
    const { line, column, message, excerpt } = error;
    notes.push(`[This left a syntax error in ${path}, at line ${line}, column ${column}: ${message}]\n${excerpt}`);
    if (notes.length === MAX_REPORTED_FILES) break;
  }
  return notes;
}
