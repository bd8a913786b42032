import { usageError } from '../../../core/errors.ts';
import { forget, rulesOf } from '../../common/commands/rules.ts';
import { FLAGS } from '../command-flags.ts';
import { refuseStray } from '../flag-values.ts';
import { parseFlags } from '../flags.ts';
import { printJson, stderr, stdout, warn } from '../terminal.ts';
import { setUpFrom } from '../trust.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('permissions', args, FLAGS.permissions);
  const [action = 'list', ...unwanted] = flags.positionals;
  if (action !== (unwanted.length ? 'forget' : 'list'))
    throw usageError('Give list, or forget and a saved rule. See: pawl permissions --help');
  if (unwanted.length) refuseStray(flags, ['trust'], 'pawl permissions list');
  if (unwanted.length) await forget(await setUpFrom(flags), unwanted);

  const setup = await setUpFrom(flags);
  warn(...setup.warnings);
  const rules = rulesOf(setup);
  for (const row of rules) {
    if (flags.has('json')) printJson({ type: 'rule', ...row });
    else stdout.line(`${row.list.padEnd(7)}${row.rule}${row.saved ? '  (saved)' : ''}`);
  }
  if (rules.length === 0) stderr.line('No rules hold here.');
  return 0;
}
