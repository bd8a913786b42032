// Looks behind the checks' results: which failures are old, whether the original tests agree, what new tests prove.
// Each of these costs a run of the checks, so it is made only where tests changed or a check failed.
import type { Ending } from '../core/outcome.ts';
import type { Evidence } from '../core/proof.ts';
import type { Run } from '../loop/run.ts';
import { type Examining, openInquiry } from './inquiry.ts';
import { droppedTests, fatesOfNewTests } from './new-tests.ts';
import { ageOfFailures } from './old-failures.ts';
import { examineOriginals } from './original-tests.ts';
import { hasOnlyShownCode } from './shown-code.ts';
import { areAllOld, failuresIn } from './verdicts.ts';

export async function examine(run: Run, world: Examining, isLastChance: boolean): Promise<Evidence | Ending> {
  const { checks, proof } = run.state;
  const inquiry = await openInquiry(run, world);
  const isOnlyShown = hasOnlyShownCode(run, inquiry.changes) || undefined;
  // Such a model is still at work, and does not mean that the failure is none of its business.
  const isUnchanged = !proof.hasChangedSinceTold && !isOnlyShown;

  const failures = failuresIn(checks);
  const atStart = await ageOfFailures(inquiry, failures);
  const wouldStand = failures.length === 0 || (areAllOld(failures, atStart) && (isUnchanged || isLastChance));
  const evidence: Evidence = {
    ...(await examineOriginals(run, world, inquiry, wouldStand)),
    newTests: await fatesOfNewTests(inquiry, checks),
    droppedTests: droppedTests(inquiry, proof),
    atStart,
    isUnchanged,
    isOnlyShown,
  };
  const interruption = run.interruption();
  if (!interruption) await run.record({ type: 'evidence', evidence });
  return interruption ?? evidence;
}
