import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { codeOf, isMissing, messageOf, usageError } from '../../../core/errors.ts';
import { withHome } from '../../../core/folders.ts';
import { shortPath } from '../../../core/format.ts';
import { exportRun, FORMATS, formatOfFile, isFormat } from '../export/formats.ts';
import { type BuiltIn, note } from './command.ts';

export const exportTranscript: BuiltIn = {
  name: 'export',
  description: 'Save the conversation as Markdown, or as atif, patch or audit',
  argumentHint: '[FILE|FORMAT]',
  worksWhileBusy: true,
  async run(args, chat, ui) {
    const { runId, workspace, isStored } = chat.status();
    if (!isStored) throw usageError('There is no conversation to export yet.');
    const setup = chat.setup();
    const given = isFormat(args) ? '' : withHome(args.replace(/^(["'])(.*)\1$/, '$2'), setup.home);
    const format = isFormat(args) ? args : formatOfFile(given);
    if (format === 'html') throw usageError(`For a web page, run: pawl export ${runId} --output run.html`);
    const text = await exportRun(format, setup, runId, (message) => note(ui, message));
    for (let copy = 1; ; copy++) {
      const path = resolve(workspace, given || `pawl-${runId}${copy > 1 ? `-${copy}` : ''}${FORMATS[format][0]}`);
      const name = shortPath(path, workspace);
      try {
        await writeFile(path, text, { flag: 'wx' });
        return note(ui, `Saved the conversation as ${name}`);
      } catch (error) {
        if (codeOf(error) !== 'EEXIST')
          throw usageError(`Cannot write ${name}: ${isMissing(error) ? 'there is no such folder' : messageOf(error)}.`);
        if (given) throw usageError(`${name} already exists, and is left as it is. Give another name.`);
      }
    }
  },
};
