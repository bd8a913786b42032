import type { Check } from '../../core/outcome.ts';
import type { Journal, RunHeader } from '../../core/store.ts';
import type { Approver } from '../../loop/approvals.ts';
import type { History } from '../../loop/history.ts';
import type { Run } from '../../loop/run.ts';
import type { Trail } from '../../loop/trail.ts';
import type { supervise } from '../../supervisor/supervise.ts';
import type { Assembly } from '../assemble.ts';

/** What differs between a new run and a resumed one. */
export interface Opening {
  header: RunHeader;
  history: History;
  trail: Trail;
  checks: Check[];
  openJournal(): Promise<Journal>;
  /** Is asked before anyone else. */
  standingAnswer?: Approver;
  /** Records what the loop starts from, and gives warnings for the user. */
  begin(run: Run, assembly: Assembly): Promise<string[]>;
  /** What a resumed run is told. */
  message?: string;
  /** In place of the task. */
  work?: typeof supervise;
}
