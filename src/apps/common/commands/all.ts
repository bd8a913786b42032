// The slash commands: which there are, and how a line that the user typed finds one.
import { existsSync } from 'node:fs';
import type { Chat } from '../../../agent/chat/chat.ts';
import { usageError } from '../../../core/errors.ts';
import { shortPath } from '../../../core/format.ts';
import type { Said } from '../../../core/messages.ts';
import { didYouMean } from '../../../core/suggest.ts';
import { describeBroken } from '../../../extensions/skills/find.ts';
import { calledSkill } from '../../../extensions/skills/load.ts';
import { type CommandFile, commandFinder, fillIn, isCommandName } from '../../../extensions/user-commands.ts';
import type { SlashCommand, Ui } from '../ui.ts';
import { check, skip } from './checks.ts';
import { type BuiltIn, findingFor, gist, requireIdle, terminalFor, warn } from './command.ts';
import { compact, exit, fork, newConversation, resume } from './conversation.ts';
import { exportTranscript } from './export.ts';
import { mcp, promptCommands } from './mcp.ts';
import { memory } from './memory.ts';
import { effort, model } from './model.ts';
import { permissions, plan } from './modes.ts';
import { skillCommand, skillNamed, skillsFor } from './skills.ts';
import { diff, redo, rewind, undo } from './undo.ts';
import { context, cost } from './usage.ts';

const help: BuiltIn = {
  name: 'help',
  description: 'List the commands and keys',
  worksWhileBusy: true,
  run(_, chat, ui) {
    const { commands, warnings } = commandsFor(chat);
    const row = ({ name, argumentHint, description }: SlashCommand) => [
      `/${name}${argumentHint ? ` ${argumentHint}` : ''}`,
      description,
    ];
    const offered = commands.filter(({ needsTerminal }) => ui.terminal || !needsTerminal);
    const tables = {
      Commands: offered.filter(({ name }) => builtInNamed(name)).map(row),
      'Your commands': offered.filter(({ name }) => !builtInNamed(name)).map(row),
      Keys: ui.terminal?.keys() ?? [],
    };
    for (const [title, rows] of Object.entries(tables)) if (rows.length) ui.print({ type: 'table', title, rows });
    for (const warning of warnings) warn(ui, warning);
    for (const skill of skillsFor(chat))
      if ('problem' in skill) warn(ui, describeBroken(skill, chat.status().workspace));
  },
};

export const BUILT_IN: BuiltIn[] = [
  ...[help, newConversation, resume, model, effort, plan, check, skip, diff, undo, redo, rewind, fork],
  ...[compact, context, cost, permissions, memory, mcp, exportTranscript, exit],
];

const namesOf = ({ name, aliases = [] }: BuiltIn) => [name, ...aliases];
const builtInNamed = (name: string) => BUILT_IN.find((command) => namesOf(command).includes(name));

function bound({ aliases, run, ...command }: BuiltIn, chat: Chat): SlashCommand {
  return {
    ...command,
    description: aliases ? `${command.description} (also /${aliases.join(', /')})` : command.description,
    async run(args, ui) {
      const name = `/${command.name}`;
      if (command.needsTerminal) terminalFor(name, ui);
      if (!command.worksWhileBusy) requireIdle(name, chat);
      if (args && !command.argumentHint) throw usageError(`${name} takes no arguments.`);
      return (await run(args, chat, ui)) ?? undefined;
    },
  };
}

const filesFor = findingFor(commandFinder);

const leftOut = ({ path }: CommandFile, why: string, chat: Chat) =>
  `${shortPath(path, chat.status().workspace)} was left out of the commands: ${why}.`;

/** Quick enough for each completion. It notices files as they come and go. */
export function commandsFor(chat: Chat): { commands: SlashCommand[]; warnings: string[] } {
  const commands = BUILT_IN.map((command) => bound(command, chat));
  const warnings: string[] = [];
  for (const file of filesFor(chat)) {
    if ('problem' in file) warnings.push(leftOut(file, file.problem, chat));
    else if (builtInNamed(file.name)) warnings.push(leftOut(file, `/${file.name} is built in, so rename it`, chat));
    else {
      const { name, description, argumentHint, body } = file;
      const run = async (args: string) => {
        const text = fillIn(body, args).trim();
        if (!text) throw usageError(`/${name} needs arguments.`);
        return { text };
      };
      commands.push({ name, description, argumentHint, worksWhileBusy: true, run });
    }
  }
  commands.push(...promptCommands(chat));
  const taken = new Set([...commands.map(({ name }) => name), ...BUILT_IN.flatMap(namesOf)]);
  // It is the run that warns of a broken skill.
  for (const skill of skillsFor(chat))
    if (!('problem' in skill)) commands.push(skillCommand(skill, taken.has(skill.name)));
  return { commands, warnings };
}

/** Undefined where the line is no command, such as one that begins with a path. */
export async function runSlashCommand(line: string, chat: Chat, ui: Ui): Promise<{ said?: Said } | undefined> {
  const [, typed = '', args = ''] = /^\/(\S+)\s*(.*)$/s.exec(line.trim()) ?? [];
  if (!isCommandName(typed)) return undefined;
  const name = typed.normalize().toLowerCase();
  const { commands } = commandsFor(chat);
  const command = commands.find((candidate) => candidate.name === (builtInNamed(name)?.name ?? name));
  if (command) {
    const said = await command.run(args, ui);
    return said ? { said } : {};
  }
  const file = filesFor(chat).find((candidate) => candidate.name === name);
  if (file && 'problem' in file) throw usageError(leftOut(file, file.problem, chat));
  const skill = skillNamed(name, chat);
  if (skill && 'problem' in skill) throw usageError(describeBroken(skill, chat.status().workspace));
  if (skill) return { said: { text: calledSkill(skill, args) } };
  if (existsSync(`/${typed}`)) return undefined;
  const known = [...commands.map((candidate) => candidate.name), ...BUILT_IN.flatMap(namesOf)];
  const hint = didYouMean(
    name,
    known.map((candidate) => `/${candidate}`),
  );
  throw usageError(`There is no command /${gist(typed)}.${hint || ' /help lists them.'}`);
}
