import { changeServer, fileFor, type ServerScope, serversIn } from '../../../../agent/extensions/mcp-edit.ts';
import { serverFiles } from '../../../../agent/extensions/mcp-files.ts';
import type { Setup } from '../../../../agent/setup.ts';
import { messageOf, usageError } from '../../../../core/errors.ts';
import type { JsonObject } from '../../../../core/json.ts';
import { didYouMean } from '../../../../core/suggest.ts';
import { readDefinition } from '../../../../extensions/mcp/definition.ts';
import type { Flags } from '../../flags.ts';
import { printJson, stdout, warn } from '../../terminal.ts';

function scopeIn(flags: Flags): ServerScope | undefined {
  const scope = flags.value('scope');
  if (scope === undefined || scope === 'user' || scope === 'project') return scope;
  throw usageError('--scope must be user (all your projects) or project (its .mcp.json).');
}

function pairs(given: string[], separator: string, complaint: string): JsonObject {
  return Object.fromEntries(
    given.map((pair) => {
      const at = pair.indexOf(separator);
      if (at < 1) throw usageError(complaint);
      return [pair.slice(0, at).trim(), pair.slice(at + 1).trimStart()];
    }),
  );
}

function definitionIn([target = '', ...args]: string[], flags: Flags): JsonObject {
  const type = flags.value('transport') ?? (/^https?:\/\//i.test(target) ? 'http' : 'stdio');
  const [env, headers] = [flags.values('env'), flags.values('header')];
  if (type === 'stdio') {
    if (headers.length) throw usageError('--header is for a server at a URL. Give a command its keys with --env.');
    return { type, command: target, args, ...(env.length > 0 && { env: pairs(env, '=', '--env takes NAME=VALUE.') }) };
  }
  if (type !== 'http' && type !== 'sse') throw usageError('--transport must be stdio, http or sse.');
  if (env.length || args.length) throw usageError('A server at a URL takes no --env and no arguments. Use --header.');
  return {
    type,
    url: target,
    ...(headers.length > 0 && { headers: pairs(headers, ':', '--header takes "NAME: VALUE".') }),
  };
}

function holdsSecret(definition: JsonObject): boolean {
  try {
    return readDefinition(definition, undefined).secrets.length > 0;
  } catch (error) {
    throw usageError(`The server was not added: ${messageOf(error)}.`);
  }
}

export async function add(setup: Setup, [name = '', ...words]: string[], flags: Flags): Promise<void> {
  if (!/^[A-Za-z\d][\w-]*$/.test(name)) throw usageError("A server's name is made of letters, digits, - and _.");
  const [scope, definition] = [scopeIn(flags) ?? 'user', definitionIn(words, flags)];
  const isExposed = holdsSecret(definition) && scope === 'project';
  const file = fileFor(setup, scope);
  const trusted = await changeServer(setup, file, name, definition);
  if (flags.has('json')) printJson({ type: 'mcp_added', name, file, trusted });
  else stdout.line(`Added ${name} to ${file}. Try it with: pawl mcp list`);
  if (!trusted)
    warn(
      `${file} has other servers that you have not trusted, and so the new one may not start. Read it, then use --trust.`,
    );
  if (isExposed) warn(`${file} now seems to hold a secret. Before you commit it, put \${VARIABLE} in its place.`);
}

export async function remove(setup: Setup, [name = '']: string[], flags: Flags): Promise<void> {
  const scope = scopeIn(flags);
  const files = serverFiles(setup).filter(({ isProjects }) => !scope || isProjects === (scope === 'project'));
  const holders = files.filter((file) => Object.hasOwn(serversIn(file), name)).map(({ path }) => path);
  const [file, another] = holders;
  const known = files.flatMap((it) => Object.keys(serversIn(it)));
  if (!file) throw usageError(`There is no server named "${name}".${didYouMean(name, known)} See: pawl mcp list`);
  if (another) throw usageError(`${name} is in ${holders.join(' and ')}. Choose with --scope, or edit the file.`);
  if (!file.endsWith('mcp.json'))
    throw usageError(`${name} is in ${file}, which Pawl never rewrites. Remove it there.`);
  await changeServer(setup, file, name);
  if (flags.has('json')) printJson({ type: 'mcp_removed', name, file });
  else stdout.line(`Removed ${name} from ${file}.`);
}
