// Reads the `hooks` of one settings file, in Claude Code's format. What is broken is named, and the rest is kept.
import { messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';

const HOOK_EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'Stop',
  'Notification',
  'SessionEnd',
] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

export interface HookDefinition {
  event: HookEvent;
  /** Is given every name that the subject goes by. */
  matches(names: readonly string[]): boolean;
  /** A permission rule, such as `Bash(git *)`, that narrows the matcher. */
  condition?: string;
  command: string;
  /** With these, `command` is a program and no shell reads it. */
  args?: string[];
  timeoutMs: number;
  /** Nothing waits for it, so it has no say. */
  isAsync: boolean;
}

const DEFAULT_SECONDS = 600;
/** These hold up the end of a run. */
const PARTING_SECONDS = 10;

export function readHooks(defined: unknown) {
  const found = { hooks: [] as HookDefinition[], problems: [] as string[], unsupported: [] as string[] };
  /** Goes on with the other entries where one throws. */
  function each(list: unknown, where: string, read: (entry: Record<string, unknown>, where: string) => void): void {
    if (!Array.isArray(list)) return void found.problems.push(`${where} must be a list`);
    for (const [index, entry] of list.entries()) {
      try {
        if (!isObject(entry)) throw new Error('must be an object');
        read(entry, `${where}[${index}]`);
      } catch (error) {
        found.problems.push(`${where}[${index}] ${messageOf(error)}`);
      }
    }
  }

  if (!isObject(defined)) return { ...found, problems: ['hooks must be an object with events as keys'] };
  for (const [name, groups] of Object.entries(defined)) {
    const event = HOOK_EVENTS.find((it) => it === name);
    if (!event && name !== 'disableAllHooks') found.unsupported.push(`the event ${name}`);
    if (!event) continue;
    each(groups, `hooks.${event}`, (group, where) => {
      const matches = matcherOf(event === 'Stop' || event === 'UserPromptSubmit' ? '' : (group.matcher ?? ''));
      each(group.hooks, `${where}.hooks`, (hook) => {
        if ((hook.type ?? 'command') !== 'command') found.unsupported.push(`the type ${JSON.stringify(hook.type)}`);
        else if ((hook.shell ?? 'bash') !== 'bash') found.unsupported.push(`the shell ${JSON.stringify(hook.shell)}`);
        else found.hooks.push({ event, matches, ...commandOf(event, hook) });
      });
    });
  }
  return found;
}

function commandOf(event: HookEvent, hook: Record<string, unknown>) {
  const usual = event === 'SessionEnd' || event === 'Notification' ? PARTING_SECONDS : DEFAULT_SECONDS;
  const { command, args, if: condition } = hook;
  const timeout = Number(hook.timeout ?? usual);
  if (typeof command !== 'string' || !command.trim()) throw new Error('needs a "command"');
  if (!(timeout > 0)) throw new Error('needs a number of seconds as its "timeout"');
  if (args !== undefined && !Array.isArray(args)) throw new Error('needs a list as its "args"');
  if (condition !== undefined && typeof condition !== 'string') throw new Error('needs a rule in quotes as its "if"');
  const isAsync = hook.async === true || hook.asyncRewake === true;
  return { command, args: args?.map(String), timeoutMs: timeout * 1000, condition, isAsync };
}

/** Plain names match whole, so that `Write` is not `TodoWrite`. Anything else is a regular expression. */
function matcherOf(matcher: unknown): HookDefinition['matches'] {
  if (typeof matcher !== 'string') throw new Error('needs text as its "matcher", such as "Edit|Write"');
  if (matcher === '' || matcher === '*') return () => true;
  if (/^[\w|, -]+$/.test(matcher)) return (names) => matcher.split(/[|,]/).some((name) => names.includes(name.trim()));
  try {
    const pattern = new RegExp(matcher);
    return (names) => names.some((name) => pattern.test(name));
  } catch (error) {
    throw new Error(`has a broken "matcher" (${messageOf(error)})`);
  }
}
