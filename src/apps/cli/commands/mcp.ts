import { usageError } from '../../../core/errors.ts';
import { didYouMean } from '../../../core/suggest.ts';
import { FLAGS } from '../command-flags.ts';
import { refuseStray } from '../flag-values.ts';
import { parseFlags } from '../flags.ts';
import { setUpFrom } from '../trust.ts';
import { add, remove } from './mcp/edit.ts';
import { list } from './mcp/list.ts';
import { login, logout } from './mcp/login.ts';

const ACTIONS = { add, list, remove, login, logout };
/** As other agents have them. */
const SHORT = new Map(Object.entries({ '-s': '--scope', '-t': '--transport', '-e': '--env', '-H': '--header' }));

export async function command(args: string[]): Promise<number> {
  const end = [...args, '--'].indexOf('--');
  const spelledOut = args.map((arg, at) => (at < end && SHORT.get(arg)) || arg);
  const flags = parseFlags('mcp', spelledOut, FLAGS.mcp);
  const [action = 'list', ...words] = flags.positionals;
  if (!Object.hasOwn(ACTIONS, action))
    throw usageError(
      `There is no "pawl mcp ${action}".${didYouMean(action, Object.keys(ACTIONS))} See: pawl mcp --help`,
    );
  const isWrong = action === 'list' ? words.length > 0 : action === 'add' ? words.length < 2 : words.length !== 1;
  const takes = { list: 'no arguments', add: 'NAME -- COMMAND, or NAME URL' }[action] ?? 'one NAME';
  if (isWrong) throw usageError(`pawl mcp ${action} takes ${takes}. See: pawl mcp --help`);
  if (action !== 'add') refuseStray(flags, ['transport', 'env', 'header'], 'pawl mcp add');
  if (action !== 'add' && action !== 'remove') refuseStray(flags, ['scope'], 'pawl mcp add, and pawl mcp remove');

  const setup = await setUpFrom(flags);
  await ACTIONS[action as keyof typeof ACTIONS](setup, words, flags);
  return 0;
}
