// What the file tools may read and write.
import { relative } from 'node:path';
import { isWithin, type Rule } from '../../core/rules.ts';
import { cannotBeWritten, READ_ONLY_RUN } from './access.ts';
import { type Finding, PASS, refuse } from './findings.ts';
import { pathQuery } from './paths.ts';
import type { Permissions } from './permissions.ts';
import { ASKS_ALWAYS, consult, type Rulebook } from './rulebook.ts';

/** What is written here runs later, or steers later runs. */
const CONTROL_FOLDERS = ['.git', '.pawl'];

export function judgeRead({ confinement, mode }: Permissions, book: Rulebook, path: string): Finding {
  const ruled = consult(book, pathQuery('read', path));
  if (ruled?.type === 'refuse' || confinement?.accessTo(path) !== 'hidden') return ruled ?? PASS;
  if (ruled?.type === 'pass') return ruled;
  const howToAsk = `If the task needs it, read it with bash and access: ["read:${path}"], which asks the user.`;
  return refuse(`${path} is hidden by the sandbox. ${mode === 'auto' ? 'Do without it.' : howToAsk}`);
}

export function judgeWrite(
  permissions: Permissions,
  book: Rulebook,
  path: string,
): { finding: Finding; needs: Rule[] } {
  const { confinement, workspace, isReadOnly } = permissions;
  const isInside = isWithin(workspace, path);
  const has = confinement?.accessTo(path) ?? (isInside ? 'writable' : 'read-only');
  const needs = confinement && has === 'read-only' ? [`write:${path}`] : [];
  const steps = isInside ? relative(workspace, path).toLowerCase().split('/') : [];
  const control = CONTROL_FOLDERS.find((folder) => steps.includes(folder));

  const query = pathQuery('write', path);
  // Leave to write the whole workspace is not leave to write these.
  const isAllowedBy = (it: string) => query.isAllowedBy(it) && (!control || it.toLowerCase().includes(`/${control}`));
  const ruled = consult(book, { ...query, isAllowedBy });
  const ask = (why: string, isFirm = false): Finding => ({ type: 'ask', why, rules: query.offer, isFirm });

  function decide(): Finding {
    if (ruled?.type === 'refuse') return ruled;
    if (has === 'protected' || has === 'hidden') return refuse(cannotBeWritten(path));
    if (isReadOnly && isInside) return refuse(READ_ONLY_RUN);
    if (ruled) return ruled;
    if (has === 'read-only') return ask('The file is outside the workspace', true);
    if (control) return ask(`Files in ${control} decide what runs later`);
    return permissions.mode === 'ask' ? ask(ASKS_ALWAYS) : PASS;
  }
  return { finding: decide(), needs };
}
