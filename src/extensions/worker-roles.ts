// The kinds of worker: three that are built in, and the user's own, from Markdown files as Claude Code has them.
import { toPawlNames } from './hooks/claude-names.ts';
import type { MarkdownPlaces } from './markdown-files.ts';
import { type CommandFile, commandFinder } from './user-commands.ts';
import { BUILT_IN_ROLES, type Role } from './worker-kinds.ts';

const WRITERS = ['bash', 'edit', 'write'];

/** The user's own come first, so one with a built-in's name takes its place. */
export function findRoles(places: MarkdownPlaces): { roles: Role[]; problems: string[] } {
  const [roles, problems]: [Role[], string[]] = [[], []];
  for (const file of commandFinder('agents')(places)) {
    const role = 'problem' in file ? file.problem : roleOf(file);
    if (typeof role === 'string') problems.push(`The worker in ${file.path} is left out: ${role}.`);
    else roles.push(role);
  }
  const all = [...roles, ...BUILT_IN_ROLES];
  return { roles: all.filter((role) => all.find(({ name }) => name === role.name) === role), problems };
}

function roleOf(file: Exclude<CommandFile, { problem: string }>): Role | string {
  const fields = new Map(Object.entries(file.fields).map(([key, it]) => [key.toLowerCase().replace(/[-_ ]/g, ''), it]));
  const [name, model, readOnly] = [fields.get('name') ?? file.name, fields.get('model') ?? '', fields.get('readonly')];
  if (typeof name !== 'string' || !/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_:. -]{0,63}$/u.test(name))
    return '"name" must be a short name';
  if (typeof model !== 'string') return '"model" must be PROVIDER/NAME';
  if (readOnly != null && !/^(true|false|yes|no)$/i.test(String(readOnly))) return '"read-only" must be true or false';
  const [tools, without] = [toolsIn(fields.get('tools')), toolsIn(fields.get('disallowedtools'))];
  const hasNoWriter = tools?.every((tool) => !WRITERS.includes(tool) && !tool.startsWith('mcp_')) ?? false;
  return {
    name,
    description: file.description,
    instructions: file.body,
    tools,
    without,
    // "sonnet" and "inherit" name no provider, so the worker has its parent's model.
    model: model.includes('/') ? model : undefined,
    readOnly:
      readOnly == null ? hasNoWriter || fields.get('permissionmode') === 'plan' : /^[ty]/i.test(String(readOnly)),
    path: file.path,
  };
}

const toolsIn = (value: unknown) =>
  value == null
    ? undefined
    : [value]
        .flat()
        .flatMap((names) => String(names).split(/[\s,;]+/))
        .filter(Boolean)
        .flatMap(toPawlNames);
