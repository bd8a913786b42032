// Decides what runs, what asks and what is refused. docs/permissions.md is the manual.
import type { CallVerdict, Guard } from '../core/guard.ts';
import type { Check } from '../core/outcome.ts';
import type { Rule } from '../core/rules.ts';
import type { RunState } from '../core/run-state.ts';
import type { Permissions } from './permission/permissions.ts';

export { ruleProblem } from './permission/rule-syntax.ts';
export type { Permissions };

/** Nothing is judged before the first reply, so launching need not wait for it. */
const loadJudge = () => import('./permission/judge.ts');

export function permissionGuard(permissions: Permissions): Guard {
  return { beforeCall: async (call, effect, state) => (await loadJudge()).judgeCall(permissions, call, effect, state) };
}

/** A check that the user wrote is theirs to run. Any other is judged as a command. */
export async function judgeCheck(permissions: Permissions, check: Check, state: RunState): Promise<CallVerdict> {
  return (await loadJudge()).judgeCheck(permissions, check, state);
}

/** The sandbox denied `access` to the check `command`: may it have that? */
export async function judgeAccess(
  permissions: Permissions,
  access: Rule[],
  command: string,
  state: RunState,
): Promise<CallVerdict> {
  return (await loadJudge()).judgeAccess(permissions, access, command, state);
}
