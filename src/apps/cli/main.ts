// The `pawl` command.
import { messageOf, PawlError, usageError } from '../../core/errors.ts';
import { BAD_USAGE, EXIT_CODES } from '../../core/outcome.ts';
import { VERSION } from '../../core/version.ts';
import { COMMANDS } from './commands.ts';
import { nearMiss, splitCommand } from './flags.ts';
import { HELP } from './help.ts';
import { printJson, stderr, stdout } from './terminal.ts';

async function dispatch(argv: string[], flags: string[]): Promise<number> {
  const loadChat = () => import('./commands/chat.ts');
  const startsWithFlag = argv.length > 1 && argv[0]?.startsWith('-');
  const kinds = startsWithFlag ? (await import('./command-flags.ts')).CHAT_FLAGS : {};
  const { name, args } = splitCommand(argv, [...Object.keys(COMMANDS), 'help'], kinds);
  if (name === undefined && flags.includes('--version')) {
    stdout.write(`${VERSION}\n`);
    return 0;
  }
  if (name === 'help' || flags.includes('--help') || flags.includes('-h')) {
    const topic = (name === 'help' ? args[0] : name) ?? '';
    stdout.write(Object.hasOwn(HELP, topic) ? HELP[topic as keyof typeof HELP] : HELP.pawl);
    return 0;
  }
  const load = name !== undefined && Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (load) return (await load()).command(args);
  const hint = name && nearMiss(name, args, Object.keys(COMMANDS));
  if (hint) throw usageError(`There is no command "${name}".${hint} To send it as a task, put -- before it.`);
  return (await loadChat()).command(argv);
}

async function main(argv: string[]): Promise<void> {
  const flags = argv.includes('--') ? argv.slice(0, argv.indexOf('--')) : argv;
  const fail = (error: unknown) => {
    const message = messageOf(error).trimEnd();
    stderr.line(`pawl: ${message}`, 'red');
    if (flags.includes('--json')) printJson({ type: 'error', message });
    return error instanceof PawlError && error.kind === 'usage' ? BAD_USAGE : EXIT_CODES.error;
  };
  process.on('uncaughtException', (error) => process.exit(fail(error)));
  const exitCode = await dispatch(argv, flags).catch(fail);
  // Output that could not be written is a failure even if all else went well.
  process.exitCode = (await stdout.drained()) ? exitCode : fail(stdout.fault());
}

void main(process.argv.slice(2));
