import { usageError } from '../../../core/errors.ts';
import { serve } from '../../acp/serve.ts';
import { FLAGS } from '../command-flags.ts';
import { parseFlags } from '../flags.ts';
import { optionsOf } from '../run-options.ts';
import { stderr } from '../terminal.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('acp', args, FLAGS.acp);
  if (flags.positionals.length || flags.has('C'))
    throw usageError('pawl acp takes no task and no folder: the editor sends both. See: pawl acp --help');
  const options = optionsOf(flags);
  if (process.stdin.isTTY) stderr.line('Waiting for an editor. Ctrl+D leaves. See: pawl acp --help');
  return serve(options);
}
