// pawl serve token. It works beside a running server, which sees each change at once.

import { DURATION, toMilliseconds } from '../../../../agent/settings/settings.ts';
import { usageError } from '../../../../core/errors.ts';
import { formatCost } from '../../../../core/format.ts';
import { spentBy } from '../../../common/service/budgets.ts';
import { type Budget, type Registry, SCOPES, type Token } from '../../../common/service/registry.ts';
import { NAME, NAME_RULE } from '../../../server/config.ts';
import { createToken, listTokens, revokeToken, stateOf } from '../../../server/tokens.ts';
import { refuseStray } from '../../flag-values.ts';
import type { Flags } from '../../flags.ts';
import { printJson, stderr, stdout } from '../../terminal.ts';

export const TOKEN_FLAGS = ['scopes', 'repositories', 'expires', 'budget'];

const LONGEST = '3650d';

export async function tokenCommand(words: string[], flags: Flags, open: () => Promise<Registry>): Promise<number> {
  const [verb = 'list', name = ''] = words;
  const isWhole = verb === 'list' ? words.length < 2 : ['create', 'revoke'].includes(verb) && words.length === 2;
  if (!isWhole) throw usageError('Give create NAME, list or revoke NAME. See: pawl serve --help');
  if (verb !== 'create') refuseStray(flags, TOKEN_FLAGS, 'pawl serve token create');
  refuseStray(flags, ['host', 'port', 'concurrency', 'failover'], 'pawl serve');
  const wish = verb === 'create' ? wishOf(name, flags) : undefined;

  const registry = await open();
  async function show(token: Token, secret?: string): Promise<void> {
    const shown = await describe(registry, token);
    if (flags.has('json')) return printJson({ ...shown.json, token: secret });
    if (!secret) return stdout.line(shown.line);
    stdout.line(secret);
    stderr.line(`${shown.line}\nThe token is shown only this once.`, 'dim');
  }
  try {
    if (wish) await createToken(registry, wish).then(({ token, secret }) => show(token, secret));
    else if (verb === 'revoke') await show(await revokeToken(registry, name));
    else {
      const tokens = await listTokens(registry);
      for (const token of tokens) await show(token);
      if (tokens.length === 0) stderr.line('There is no token yet.');
    }
  } finally {
    await registry.close();
  }
  return 0;
}

function wishOf(name: string, flags: Flags) {
  if (!NAME.test(name)) throw usageError(`A token's name must be ${NAME_RULE}.`);
  const listIn = (flag: string) =>
    flags.has(flag) ? [...new Set(flags.values(flag).flatMap((list) => list.split(/\s*,\s*/)))] : undefined;
  const wanted = listIn('scopes') ?? ['read', 'run'];
  const scopes = SCOPES.filter((scope) => wanted.includes(scope));
  if (scopes.length < wanted.length) throw usageError(`--scopes takes a list of these: ${SCOPES.join(', ')}.`);
  const repositories = listIn('repositories');
  if (repositories?.some((it) => !NAME.test(it)))
    throw usageError('--repositories takes the names that repositories have in serve.json, such as app,docs.');
  const expires = flags.value('expires') ?? '90d';
  if (!DURATION.test(expires) || toMilliseconds(expires) > toMilliseconds(LONGEST))
    throw usageError(`--expires must be a time with a unit, such as 12h or 90d, and at most ${LONGEST}.`);
  const budget = budgetOf(flags.value('budget') ?? (scopes.includes('run') ? '' : 'none'));
  return {
    name,
    scopes,
    repositories,
    budget,
    expiresAt: new Date(Date.now() + toMilliseconds(expires)).toISOString(),
  };
}

function budgetOf(given: string): Budget | undefined {
  if (given === 'none') return undefined;
  const [, usd, per] = /^\$?(\d{1,9}(?:\.\d+)?)\/(day|month)$/.exec(given) ?? [];
  if (Number(usd) > 0) return { usd: Number(usd), per: per as Budget['per'] };
  throw usageError('Say what its runs may spend, in US dollars: --budget 20/day, --budget 300/month or --budget none.');
}

async function describe(registry: Registry, token: Token) {
  const { id, name, scopes, repositories = null, createdAt, expiresAt, budget } = token;
  const [state, spent] = [stateOf(token), budget ? await spentBy(registry, { id, budget }) : null];
  const money = budget ? `${formatCost(spent)} of ${formatCost(budget.usd)} a ${budget.per}` : 'no budget';
  const life = state === 'active' ? `until ${expiresAt.slice(0, 16).replace('T', ' ')} UTC` : state;
  const times = { created_at: createdAt, expires_at: expiresAt };
  return {
    line: [name, scopes.join(','), repositories?.join(',') ?? 'all repositories', money, life].join('  '),
    json: {
      type: 'token' as const,
      id,
      name,
      state,
      scopes,
      repositories,
      ...times,
      budget: budget ?? null,
      spent_usd: spent,
    },
  };
}
