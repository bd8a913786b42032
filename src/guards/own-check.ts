// Where no check is given or found, the agent proposes one. It may not then talk its way out of it.

import { CONTINUE, type Guard } from '../core/guard.ts';
import { couldNotStart } from '../core/outcome.ts';
import { wayOut } from '../core/way-out.ts';

const REMINDER =
  'Files have changed, and no check is set. If a command can show that the task is done, name it with propose_check now.';

export const ownCheckGuard: Guard = {
  beforeRequest({ checks, hasChangedFiles, told }) {
    if (checks.length || !hasChangedFiles || told.own_check) return CONTINUE;
    return { type: 'nudge', about: 'own_check', text: REMINDER };
  },
  beforeCall({ name }, _, { checks: [check], told, activity }) {
    if (name !== 'propose_check' || !check) return CONTINUE;
    if (check.source !== 'agent') return { type: 'refuse', why: 'The user has set the checks, and they stay.' };
    // A new task may need a new check, and a command that does not exist has judged nothing.
    if (!told.failed_check || couldNotStart(check)) return CONTINUE;
    const why = `\`${check.command}\` has failed, so it stays. Make it pass, or ${wayOut(activity)}.`;
    return { type: 'refuse', why };
  },
};
