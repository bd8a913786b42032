// A project's first pytest settings are often what lets its first tests run.
import { posix } from 'node:path';
import { type Edit, editOf, type ReadAtStart, upFrom, withText } from './edit.ts';

export const PYTEST_SETTINGS = ['pytest.ini', 'pyproject.toml', 'tox.ini', 'setup.cfg'];
const SECTION = /^(\[(?:tool[.:])?pytest(?:\.ini_options)?\])[ \t]*\n((?:(?!\[).*\n?)*)/m;
/** These can neither hide a test nor pass one. */
const HARMLESS =
  /^(pythonpath *=([\s"',[\]]|(\.\/?)?(src|lib)\/?(?![\w./])|\.\/?(?![\w./]))*|(minversion|asyncio_mode|DJANGO_SETTINGS_MODULE) *=.*\s*|markers *=[\s\S]*)$/;

/** The edit as if the file had always held the harmless ones among its first settings. */
export async function withFirstPytestSettings(edit: Edit, read: ReadAtStart): Promise<Edit> {
  const [, header, body = ''] = (PYTEST_SETTINGS.includes(edit.name) && SECTION.exec(edit.newText)) || [];
  const kept = body.split(/^(?=\w+ *=)/m).filter((setting) => HARMLESS.test(setting));
  if (!header || kept.length === 0) return edit;
  // Pytest reads only one file, so a new one would hide the settings of another.
  const files = upFrom(edit.folder).flatMap((folder) => PYTEST_SETTINGS.map((name) => posix.join(folder, name)));
  if ((await Promise.all(files.map(read))).some((text) => text && SECTION.test(text))) return edit;
  const text = `${edit.oldText && `${edit.oldText}\n`}${header}\n${kept.join('')}`;
  return editOf({ ...edit, before: withText(edit, text).version });
}
