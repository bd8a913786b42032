// Each subcommand's own flags, for the parser and for completions.
import { VALUE_FLAGS } from '../../agent/settings/from-text.ts';
import type { FlagKinds } from './flags.ts';

/** Those of every command that starts runs. */
const RUN_FLAGS: FlagKinds = {
  ...Object.fromEntries(Object.keys(VALUE_FLAGS).map((flag) => [flag, 'value'])),
  check: 'value',
  'no-check': 'switch',
  'allow-test-changes': 'switch',
  'allow-old-failures': 'switch',
  review: 'switch',
  'after-edit': 'value',
  scope: 'value',
  trust: 'switch',
};

/** Only these commands exit with a run's outcome. */
const HEADLESS_FLAGS: FlagKinds = { ...RUN_FLAGS, 'require-check': 'switch' };

export const FLAGS = {
  run: { ...HEADLESS_FLAGS, stdin: 'switch' },
  resume: { ...HEADLESS_FLAGS, last: 'switch', allow: 'switch', deny: 'switch', for: 'value' },
  fork: { ...HEADLESS_FLAGS, last: 'switch', at: 'value', into: 'value' },
  diff: { last: 'switch', stat: 'switch' },
  undo: { last: 'switch', to: 'value', redo: 'switch', 'dry-run': 'switch' },
  replay: { last: 'switch' },
  permissions: { trust: 'switch' },
  runs: { all: 'switch', stats: 'switch' },
  export: { last: 'switch', format: 'value', output: 'value' },
  show: { last: 'switch', request: 'value', full: 'switch', receipt: 'switch' },
  view: { last: 'switch', port: 'value', 'no-open': 'switch' },
  serve: {
    ...{ config: 'value', host: 'value', port: 'value', concurrency: 'value' },
    ...{ temporal: 'value', database: 'value', failover: 'value' },
    ...{ scopes: 'value', repositories: 'value', expires: 'value', budget: 'value' },
  },
  eval: {
    ...RUN_FLAGS,
    ...{ task: 'value', sample: 'value', seed: 'value', 'from-git': 'switch', commits: 'value', clones: 'value' },
    ...{ repeats: 'value', concurrency: 'value', 'max-run-cost': 'value', setup: 'value', output: 'value' },
    ...{ validate: 'switch', 'save-tasks': 'value', server: 'value', repository: 'value', push: 'value' },
  },
  doctor: { model: 'value', 'base-url': 'value', trust: 'switch' },
  acp: RUN_FLAGS,
  worker: { temporal: 'value', database: 'value', concurrency: 'value', grace: 'value' },
  mcp: { scope: 'value', transport: 'value', env: 'value', header: 'value', trust: 'switch' },
  memory: { user: 'switch', all: 'switch', episodes: 'switch', trust: 'switch' },
  completion: { line: 'value' },
} satisfies Record<string, FlagKinds>;

/** Those of `pawl` with no subcommand. */
export const CHAT_FLAGS: FlagKinds = { ...RUN_FLAGS, continue: 'switch', resume: 'value', plan: 'switch' };
