// Which of a check's failures were there before the agent began.
import { decodeText } from '../core/encoding.ts';
import { type CheckResult, couldNotStart } from '../core/outcome.ts';
import { type Evidence, MAX_NAMES } from '../core/proof.ts';
import type { ChangedFile, FileVersion } from '../core/versions.ts';
import { hasSyntaxCheck } from '../syntax/source/languages.ts';
import type { Inquiry } from './inquiry.ts';
import { asRun } from './run-check.ts';
import { compareFailures } from './tests/report.ts';

const MAX_PARSED_FILES = 200;

export async function ageOfFailures(inquiry: Inquiry, failures: readonly CheckResult[]): Promise<Evidence['atStart']> {
  const ages: Evidence['atStart'] = [];
  // A check that hung or never started says nothing of what else is broken, whatever it did at the start.
  for (const failure of failures.filter((result) => result.status === 'failed' && !couldNotStart(result))) {
    const start = await inquiry.atStart(failure);
    if (!start) continue;
    const { old, fresh, isAllOld } =
      start.status === 'failed'
        ? compareFailures(asRun(start), asRun(failure))
        : { old: [], fresh: start.status === 'passed' ? asRun(failure).report.failed : [], isAllOld: false };
    // A test that failed already would hide that the file it tests no longer even parses.
    const broken = isAllOld ? await newlyUnparsable(inquiry.changes) : [];
    const names = { old: old.slice(0, MAX_NAMES), fresh: [...broken, ...fresh].slice(0, MAX_NAMES) };
    ages.push({ command: failure.command, status: start.status, ...names, isAllOld: isAllOld && broken.length === 0 });
  }
  return ages;
}

async function newlyUnparsable(changes: readonly ChangedFile[]): Promise<string[]> {
  const textOf = (version?: FileVersion) => (version?.kind === 'file' ? decodeText(version.bytes)?.text : undefined);
  const broken: string[] = [];
  for (const { path, before, after } of changes
    .filter((change) => hasSyntaxCheck(change.path))
    .slice(0, MAX_PARSED_FILES)) {
    const [old, now] = [textOf(before), textOf(after)];
    if (old === undefined || now === undefined) continue;
    const { newSyntaxError } = await import('../syntax/source/check.ts');
    if (await newSyntaxError(path, old, now)) broken.push(`a syntax error in ${path}`);
  }
  return broken;
}
