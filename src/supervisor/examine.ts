// Looks behind the checks' results: which failures are old, whether the original tests agree, what new tests prove.
// Each of these costs a run of the checks, so it is made only where tests changed or a check failed.
import type { Ending } from '../core/outcome.ts';
import type { Evidence } from '../core/proof.ts';
import type { Run } from '../loop/run.ts';
import { type Examining, openInquiry } from './inquiry.ts';
import { droppedTests, fatesOfNewTests } from './new-tests.ts';
import { ageOfFailures } from './old-failures.ts';
import { examineOriginals } from './original-tests.ts';
import { areAllOld, failuresIn } from './verdicts.ts';

export async function examine(run: Run, world: Examining, isLastChance: boolean): Promise<Evidence | Ending> {
  const { checks, proof } = run.state;
  const isUnchanged = !proof.hasChangedSinceTold;
  const inquiry = await openInquiry(run, world);

  const failures = failuresIn(checks);
  const atStart = await ageOfFailures(inquiry, failures);
  const wouldStand = failures.length === 0 || (areAllOld(failures, atStart) && (isUnchanged || isLastChance));
  const evidence: Evidence = {
    ...(await examineOriginals(run, world, inquiry, wouldStand)),
    newTests: await fatesOfNewTests(inquiry, checks),
    droppedTests: droppedTests(inquiry, proof),
    atStart,
    isUnchanged,
  };
  const interruption = run.interruption();
  if (!interruption) await run.record({ type: 'evidence', evidence });
  return interruption ?? evidence;
}
