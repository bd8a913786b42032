import type { Variables } from '../../core/folders.ts';
import { databaseOptions, type FleetOptions, temporalAt } from '../fleet/options.ts';
import type { Flags } from './flags.ts';
import { stderr } from './terminal.ts';

export const databaseOf = (flags: Flags, env: Variables) =>
  databaseOptions(flags.value('database'), env, (line) => stderr.line(line));

export const fleetOf = (flags: Flags, env: Variables): FleetOptions => ({
  temporal: temporalAt(flags.value('temporal')),
  ...databaseOf(flags, env),
});
