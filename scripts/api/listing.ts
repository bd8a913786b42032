// The text of api.txt.
import * as z from 'zod';
import { EVERYWHERE } from '../../src/apps/cli/flags.ts';
import { HELP } from '../../src/apps/cli/help.ts';
import { BUILT_IN } from '../../src/apps/common/commands/all.ts';
import { TASK_FIELDS } from '../../src/apps/eval/tasks/folder.ts';
import { FIELDS, REPOSITORY_FIELDS } from '../../src/apps/server/config.ts';
import { ROUTES } from '../../src/apps/server/http/app.ts';
import { openApiOf } from '../../src/apps/server/http/openapi.ts';
import { ACTIONS } from '../../src/apps/tui/input/keybindings.ts';
import { BAD_USAGE, EXIT_CODES } from '../../src/core/outcome.ts';
import { libraryTypes, printedLines } from './from-compiler.ts';
import { printSchema } from './json-schema.ts';
import { indented } from './layout.ts';
import {
  eventTypes,
  flagsByCommand,
  flagVariables,
  matchesIn,
  otherVariables,
  readText,
  sourceUnder,
  spelled,
} from './surface.ts';

const HEAD = `Pawl's public API. "npm run api" writes this file from the code, and a test fails while the two differ.
All that is here is supported in every later release: a change may add to it, and may not take away.`;

const under = (title: string, lines: string[]) => [title, ...lines.map(indented)].join('\n');
const schemaIn = (name: string) => printSchema(JSON.parse(readText(`schemas/${name}.schema.json`)));

function library(): string[] {
  const { modules, declarations } = libraryTypes();
  return [...modules.map(({ name, exports }) => under(`import from '${name}'`, exports)), ...declarations];
}

function commands(): string[] {
  const linesOf = (kinds: object) =>
    Object.entries(kinds).map(([flag, kind]) => spelled(flag) + (kind === 'value' ? ' VALUE' : ''));
  const all = Object.entries(flagsByCommand()).map(([name, kinds]) => ({ name, flags: linesOf(kinds).sort() }));
  const startsRuns = all.filter(({ flags }) => flags.includes('--max-steps VALUE'));
  const shared = startsRuns[0].flags.filter((flag) => startsRuns.every(({ flags }) => flags.includes(flag)));
  const own = all.map((command) => {
    const { name, flags } = command;
    const actions = /^Usage:(.+\n)+/.exec(HELP[name])?.[0].match(/(?<![-\w])[a-z]+\b(?![-\w])/g) ?? [];
    const words = [...new Set(actions)].filter((word) => !['pawl', name, 'flags', 'of', 'run'].includes(word));
    const listed = startsRuns.includes(command)
      ? ['the flags of a run', ...flags.filter((flag) => !shared.includes(flag))]
      : flags;
    return under(name === 'pawl' ? name : `pawl ${name}`, [...words.sort(), ...listed]);
  });
  const short = matchesIn(Object.values(HELP).join('\n'), /(--[a-z-]+), (-[a-zA-Z])\b/g);
  const general = [
    ...linesOf(EVERYWHERE),
    ...matchesIn(sourceUnder('src/apps/cli'), /flags\.includes\('(-[hv]|--help|--version)'\)/g),
  ];
  return [
    under('every command', general),
    under('the flags of a run', shared),
    ...own.sort(),
    under('short forms', short),
  ];
}

function files(): string[] {
  const printFields = (fields: object) => {
    const shape = Object.entries(fields).map(([name, [schema]]) => [name, z.optional(schema())]);
    return printSchema(z.toJSONSchema(z.object(Object.fromEntries(shape)), { io: 'input' }));
  };
  return [
    `config.json ${schemaIn('config')}`,
    `policy.json ${schemaIn('policy')}`,
    `serve.json ${printFields(FIELDS)}`,
    `a repository in serve.json ${printFields(REPOSITORY_FIELDS)}`,
    `task.json ${printFields(TASK_FIELDS)}`,
    under('keybindings.json', Object.keys(ACTIONS).sort()),
  ];
}

function jsonLines(): string[] {
  const { lines, declarations } = printedLines(eventTypes());
  return ['The events of a run are AgentEvent, above.', ...new Set(lines.map(({ text }) => text)), ...declarations];
}

function http(): string[] {
  const { paths, webhooks, components } = JSON.parse(JSON.stringify(openApiOf(ROUTES)));
  const bodyOf = ({ content = {} }) =>
    Object.entries<{ schema?: object }>(content).map(([type, { schema }]) => (schema ? printSchema(schema) : type));
  const operation = (title: string, { security = [], parameters = [], requestBody, responses }) =>
    under(title, [
      ...security.map(({ token }) => `scope: ${token}`),
      ...parameters.map((it) => `${it.in} ${it.name}: ${printSchema(it.schema)}`),
      ...bodyOf(requestBody ?? {}).map((body) => `body: ${body}`),
      ...Object.entries(responses).map(([status, response]) => [status, ...bodyOf(response)].join(' ')),
    ]);
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, given]) => operation(`${method.toUpperCase()} ${path}`, given)),
  );
  const { Event: _, ...schemas } = components.schemas;
  const source = sourceUnder('src/apps/server');
  const metrics = matchesIn(source, /\bgauge\('(\w+)'|name: 'pawl_(\w+)'/g).map((name) => `pawl_${name}`);
  return [
    ...routes.sort(),
    operation('the webhook', webhooks.run.post),
    ...Object.entries(schemas).map(([name, schema]) => `${name} ${printSchema(schema)}`),
    under('error codes', matchesIn(source, /Refusal\(\s*(\d{3}),\s*'(\w+)'/g)),
    under('metrics', metrics),
  ];
}

export function listApi(): string {
  const codes = Object.entries({ ...EXIT_CODES, 'bad usage': BAD_USAGE }).toSorted(([, a], [, b]) => a - b);
  const slashCommands = BUILT_IN.flatMap(({ name, aliases = [] }) => [name, ...aliases]).map((name) => `/${name}`);
  const sections = {
    'The library': library(),
    'Commands and flags': commands(),
    'Exit codes': [codes.map(([outcome, code]) => `${code} ${outcome}`).join('\n')],
    'Slash commands': [slashCommands.sort().join('\n')],
    'Settings, and other files that users write': files(),
    Variables: [[...flagVariables(), ...otherVariables()].sort().join('\n')],
    'JSON lines': jsonLines(),
    HTTP: http(),
  };
  return `${[HEAD, ...Object.entries(sections).flatMap(([title, parts]) => [`## ${title}`, ...parts])].join('\n\n')}\n`;
}
