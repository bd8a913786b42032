import { remember } from '../../../agent/settings/machine-state.ts';
import { joinRules } from '../../../agent/settings/permissions.ts';
import { setUp } from '../../../agent/setup.ts';
import { usageError } from '../../../core/errors.ts';
import { parseFlags } from '../flags.ts';
import { warn } from '../stored-runs.ts';
import { printJson, stderr, stdout } from '../terminal.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('permissions', args, { forget: 'value' });
  if (flags.positionals.length) throw usageError('pawl permissions takes no arguments. See: pawl permissions --help');
  const look = () => setUp({ cwd: flags.value('C') });
  const { folders, project, saved } = look();
  const unwanted = flags.values('forget');
  const unknown = unwanted.find((rule) => rule !== 'trust' && !saved.includes(rule));
  if (unknown !== undefined)
    throw usageError(`"${unknown}" is not a saved rule. Others are edited in the settings files.`);
  if (unwanted.length) {
    await remember(folders.data, project, ({ allow, trusted }) => ({
      allow: allow.filter((rule) => !unwanted.includes(rule)),
      trusted: unwanted.includes('trust') ? [] : trusted,
    }));
  }

  const { settings, warnings } = look();
  warn(warnings);
  const rules = Object.entries(joinRules([settings.permissions])).flatMap(([list, all]: [string, string[]]) =>
    all.map((rule) => ({ type: 'rule', list, rule, saved: list === 'allow' && saved.includes(rule) })),
  );
  for (const row of rules) {
    if (flags.has('json')) printJson(row);
    else stdout.line(`${row.list.padEnd(7)}${row.rule}${row.saved ? '  (saved)' : ''}`);
  }
  if (rules.length === 0) stderr.line('No rules hold here.');
  return 0;
}
