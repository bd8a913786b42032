import { readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { attempt } from '../../core/errors.ts';

const MAX_FILE_BYTES = 1024 * 1024;

/** The run can put anything at these paths, and reading a pipe would never return. */
function textOf(path: string): string {
  const info = attempt(() => statSync(path));
  return (info?.isFile() && info.size < MAX_FILE_BYTES && attempt(() => readFileSync(path, 'utf8'))) || '';
}

/** The aliases of the user and of the workspace's repository. Read from the files, since starting git costs more. */
export function readGitAliases(workspace: string, home: string): Map<string, string> {
  const linked = /^gitdir: (.+)$/m.exec(textOf(join(workspace, '.git')))?.[1];
  const gitFolder = resolve(workspace, linked ?? '.git');
  const common = resolve(gitFolder, textOf(join(gitFolder, 'commondir')).trim());

  const aliases = new Map<string, string>();
  for (const file of [join(home, '.config/git/config'), join(home, '.gitconfig'), join(common, 'config')]) {
    let section = '';
    for (const line of textOf(file).replaceAll('\\\n', '').split('\n')) {
      const [, header, name, value = ''] = /^\s*(?:\[([^\]]*)\]\s*)?(?:([\w-]+)\s*=(.*))?/.exec(line) ?? [];
      section = header?.toLowerCase() ?? section;
      if (section === 'alias' && name) aliases.set(name.toLowerCase(), value.trim().replace(/\\(.)|"/g, '$1'));
    }
  }
  return aliases;
}
