// A redirection into a file is a write of its own: `write:` rules decide it, and no `run:` rule covers it.
import type { Output, Part } from '../../syntax/shell/parts.ts';
import { isLiteral, pathFrom } from '../../syntax/shell/words.ts';
import { steersLaterRuns, writeQuery } from './files.ts';
import { type Finding, PASS } from './findings.ts';
import type { LossFinder } from './losses.ts';
import { realPath } from './paths.ts';
import type { Permissions } from './permissions.ts';
import { consult, type Rulebook, standingDoubt } from './rulebook.ts';

/** Bash opens a connection for these names. */
const OTHER_MACHINE = /^\/dev\/(tcp|udp)\/(?!(localhost|127\.0\.0\.1)\/)/;

export async function judgeOutput(
  permissions: Permissions,
  book: Rulebook,
  part: Part,
  output: Output,
  findLoss: LossFinder,
): Promise<Finding[]> {
  const { confinement, workspace, mode } = permissions;

  async function judgeFrom(folder: string): Promise<Finding> {
    const target = pathFrom(folder, output.path);
    const path = isLiteral(target) ? realPath(target) : undefined;
    const query = path === undefined ? undefined : writeQuery(workspace, path);
    const ruled = query && consult(book, query);
    if (ruled || mode === 'auto') return ruled ?? PASS;

    const isOpen = path !== undefined && (!confinement || confinement.accessTo(path) === 'writable');
    const why =
      (OTHER_MACHINE.test(target) ? 'It sends data to another machine' : undefined) ??
      (isOpen ? steersLaterRuns(workspace, path) : undefined) ??
      standingDoubt(permissions) ??
      (output.appends ? undefined : await findLoss({ type: 'overwrite', path: output.path }, [folder]));
    // As a grant, a `write:` rule also opens the sandbox. So it is offered only where that changes nothing.
    return why ? { type: 'ask', why, rules: isOpen ? query?.offer : undefined } : PASS;
  }

  const findings: Finding[] = [];
  for (const folder of part.folders) findings.push(await judgeFrom(folder));
  return findings;
}
