import { setUp } from '../../../agent/setup.ts';
import { usageError } from '../../../core/errors.ts';
import { forget, rulesOf } from '../../common/commands/rules.ts';
import { FLAGS } from '../command-flags.ts';
import { parseFlags } from '../flags.ts';
import { warn } from '../stored-runs.ts';
import { printJson, stderr, stdout } from '../terminal.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('permissions', args, FLAGS.permissions);
  const [action = 'list', ...unwanted] = flags.positionals;
  if (action !== (unwanted.length ? 'forget' : 'list'))
    throw usageError('Give list, or forget and a saved rule. See: pawl permissions --help');
  const look = () => setUp({ cwd: flags.value('C') });
  if (unwanted.length) await forget(look(), unwanted);

  const setup = look();
  warn(setup.warnings);
  const rules = rulesOf(setup);
  for (const row of rules) {
    if (flags.has('json')) printJson({ type: 'rule', ...row });
    else stdout.line(`${row.list.padEnd(7)}${row.rule}${row.saved ? '  (saved)' : ''}`);
  }
  if (rules.length === 0) stderr.line('No rules hold here.');
  return 0;
}
