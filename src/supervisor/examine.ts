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

/** A block in a language, as opposed to quoted output or a command to try. */
const CODE_BLOCK = /^```(?!(?:te?xt|console|log|output|sh|bash|shell)\b)\w/m;

export async function examine(run: Run, world: Examining, isLastChance: boolean): Promise<Evidence | Ending> {
  const { checks, proof } = run.state;
  const isOnlyShown = hasOnlyShownCode(run) || undefined;
  // Such a model is still at work, and does not mean that the failure is none of its business.
  const isUnchanged = !proof.hasChangedSinceTold && !isOnlyShown;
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
    isOnlyShown,
  };
  const interruption = run.interruption();
  if (!interruption) await run.record({ type: 'evidence', evidence });
  return interruption ?? evidence;
}

/** Small models often answer as in a chat, and take the failure that follows for their code's. */
function hasOnlyShownCode({ state, conversation }: Run): boolean {
  const mayWrite = conversation.past().terms?.walls?.mode !== 'read-only';
  return mayWrite && !(state.hasChangedFiles && state.proof.hasChangedSinceTold) && CODE_BLOCK.test(state.answer);
}
