import { statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { foldersFor } from '../../../agent/setup.ts';
import { attempt, messageOf, PawlError, usageError } from '../../../core/errors.ts';
import { shortPath } from '../../../core/format.ts';
import { didYouMean } from '../../../core/suggest.ts';
import { exportRun, FORMATS, type Format, formatOfFile, isFormat } from '../../common/export/formats.ts';
import { openStore } from '../../common/open-store.ts';
import { FLAGS } from '../command-flags.ts';
import { pathIn } from '../flag-values.ts';
import { parseFlags } from '../flags.ts';
import { printPatch } from '../patch.ts';
import { findRun } from '../stored-runs.ts';
import { printJson, stderr, stdout, warn } from '../terminal.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('export', args, FLAGS.export);
  const output = flags.value('output') === '-' ? undefined : pathIn(flags, 'output');
  const format = chosen(flags.value('format'), output);
  if (output !== undefined) checkOutput(output);
  else if (flags.has('json') && format !== 'audit')
    throw usageError(`--json asks for JSON lines on stdout, which ${format} is not. Drop it, or add --output FILE.`);

  const [store, folders] = [openStore(), foldersFor(process.env)];
  const { id } = await findRun(store, flags);
  const text =
    format === 'html'
      ? await (await import('../../viewer/html.ts')).viewerHtml(store, id, folders)
      : await exportRun(format, { store, folders, env: process.env }, id, warn);
  if (!text) stderr.line(format === 'patch' ? 'This run leaves no file changed.' : 'This run made no calls.');

  if (output === undefined) print(text, format);
  else {
    await writeFile(output, text).catch((error) => {
      throw new PawlError('environment', `Cannot write ${output}: ${messageOf(error)}. Give another --output.`);
    });
    if (flags.has('json')) printJson({ type: 'export', run_id: id, format, path: output });
    else stderr.line(`Saved run ${id} as ${shortPath(output, process.cwd())}`);
  }
  return 0;
}

function chosen(named: string | undefined, output = ''): Format {
  if (named === undefined) return formatOfFile(output);
  if (isFormat(named)) return named;
  const known = Object.keys(FORMATS);
  throw usageError(`There is no format "${named}".${didYouMean(named, known)} The formats are: ${known.join(', ')}.`);
}

function checkOutput(path: string): void {
  const isFolder = (name: string) => attempt(() => statSync(name).isDirectory());
  if (isFolder(path)) throw usageError(`--output needs the name of a file, and "${path}" is a folder.`);
  if (!isFolder(dirname(path))) throw usageError(`Cannot write ${path}: there is no such folder.`);
}

/** Into a pipe or a file go the very bytes. */
function print(text: string, format: Format): void {
  if (format === 'patch' && text) printPatch(text);
  else if (stdout.isTerminal()) stdout.write(text);
  else stdout.raw(text);
}
