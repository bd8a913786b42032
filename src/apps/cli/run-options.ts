// The flags that every way to start a run has, as the agent's options.
import type { AgentOptions } from '../../agent/options.ts';
import { settingsFromFlags } from '../../agent/settings/from-text.ts';
import { usageError } from '../../core/errors.ts';
import { refuseBoth } from './flag-values.ts';
import type { Flags } from './flags.ts';

export function optionsOf(flags: Flags): AgentOptions & { requireCheck?: boolean } {
  const checks = flags.values('check');
  refuseBoth(flags, 'check', 'no-check');
  if (checks.some((check) => !check.trim()))
    throw usageError('--check needs a command. For no checks, use --no-check.');
  return {
    ...settingsFromFlags(flags.value),
    checks: checks.length || flags.has('no-check') ? checks : undefined,
    requireCheck: flags.has('require-check') || undefined,
    allowTestChanges: flags.has('allow-test-changes') || undefined,
    allowOldFailures: flags.has('allow-old-failures') || undefined,
    review: flags.has('review') || flags.has('review-model') || undefined,
    afterEdit: listIn(flags, 'after-edit'),
    scope: listIn(flags, 'scope'),
    trust: flags.has('trust'),
  };
}

function listIn(flags: Flags, name: string): string[] | undefined {
  if (flags.values(name).some((value) => !value.trim())) throw usageError(`--${name} needs a value.`);
  return flags.has(name) ? flags.values(name) : undefined;
}
