import type { Part } from '../../../syntax/shell/parts.ts';
import { programName } from '../../../syntax/shell/words.ts';
import { DATABASE_PROGRAMS } from './databases.ts';
import { FILE_PROGRAMS } from './files.ts';
import { gitRisks } from './git.ts';
import { type Assess, PUBLISHES, type Risk, when } from './risk.ts';
import { SENDING_PROGRAMS } from './sending.ts';
import { SERVICE_PROGRAMS } from './services.ts';

const PROGRAMS = new Map<string, Assess>([
  ['git', gitRisks],
  ['setup.py', (args) => when(args.includes('upload'), PUBLISHES)],
  ...FILE_PROGRAMS,
  ...SENDING_PROGRAMS,
  ...SERVICE_PROGRAMS,
  ...DATABASE_PROGRAMS,
]);

/** What one part may do that undo cannot take back. A program that is not listed has only the sandbox against it. */
export function risksOf(part: Part): Risk[] {
  const [program, ...args] = part.words;
  const name = programName(program);
  if (name.startsWith('git-')) return gitRisks([name.slice('git-'.length), ...args], part);
  // Some scripts are known by name, as in `python manage.py flush`.
  if (/^(python[\d.]*|php)$/.test(name) && /(\.py|artisan)$/.test(args[0] ?? ''))
    return risksOf({ ...part, words: args });
  return PROGRAMS.get(name)?.(args, part) ?? [];
}
