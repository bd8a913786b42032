import { join } from 'node:path';
import { textOf } from '../../environments/host-files.ts';
import { checkoutAround, repositoryAt } from '../../environments/walls/git-paths.ts';

/** The aliases of the user and of the workspace's repository. Read from the files, since starting git costs more. */
export function readGitAliases(workspace: string, home: string): Map<string, string> {
  const checkout = checkoutAround(workspace);
  const files = [join(home, '.config/git/config'), join(home, '.gitconfig')];
  if (checkout) files.push(join(repositoryAt(checkout).common, 'config'));
  const aliases = new Map<string, string>();
  for (const file of files) {
    let section = '';
    for (const line of textOf(file).replaceAll('\\\n', '').split('\n')) {
      const [, header, name, value = ''] = /^\s*(?:\[([^\]]*)\]\s*)?(?:([\w-]+)\s*=(.*))?/.exec(line) ?? [];
      section = header?.toLowerCase() ?? section;
      if (section === 'alias' && name) aliases.set(name.toLowerCase(), value.trim().replace(/\\(.)|"/g, '$1'));
    }
  }
  return aliases;
}
