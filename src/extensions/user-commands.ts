// The user's own slash commands: Markdown files that stand for a message. Nothing in them is ever run.
import { readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { isMissing, messageOf } from '../core/errors.ts';
import { clip, oneLine } from '../core/format.ts';
import { isWithin } from '../core/rules.ts';
import { foldersDownTo } from '../workspace/project-root.ts';
import { parseFrontMatter } from './front-matter.ts';
import { firstLineOf, firstOfEachName, type MarkdownPlaces, readMarkdown } from './markdown-files.ts';

export interface Template {
  description: string;
  argumentHint?: string;
  body: string;
  /** The whole front matter. */
  fields: Record<string, unknown>;
}

export type CommandFile = { name: string; path: string } & (Template | { problem: string });

/** A function, since making this pattern would cost every launch most of a millisecond. */
export const isCommandName = (name: string) => /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_:.-]*$/u.test(name);
const MAX_DEPTH = 5;

/**
 * Gives a function that lists the commands as they are now, and reads only the files that have changed.
 * Workers are defined in the same way, under `agents`.
 */
export function commandFinder(kind: 'commands' | 'agents' = 'commands'): (places: MarkdownPlaces) => CommandFile[] {
  const known = new Map<string, { version: string; template: Template }>();

  function templateAt(path: string, stats: Stats): Template {
    const version = `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
    const old = known.get(path);
    const template = old?.version === version ? old.template : readTemplate(path, stats);
    known.set(path, { version, template });
    return template;
  }

  /** `within` is what a link may not lead out of, and `above` the folders that were passed on the way here. */
  function* walk(path: string, names: string[], within: string, above: string[] = []): Iterable<CommandFile> {
    const name = names.join(':').normalize().toLowerCase().replace(/\.md$/, '');
    const isMarkdown = /\.md$/i.test(path);
    try {
      const stats = statSync(path);
      if (!stats.isDirectory() && !isMarkdown) return;
      const real = realpathSync(path);
      if (!isWithin(within, real)) throw new Error('it leads outside the project');
      if (!stats.isDirectory()) {
        if (!isCommandName(name)) throw new Error('a name may hold only letters, digits, "-", "_" and "."');
        yield { name, path, ...templateAt(path, stats) };
      } else if (above.length <= MAX_DEPTH && !above.includes(real)) {
        for (const entry of readdirSync(path).sort()) {
          if (!entry.startsWith('.')) yield* walk(join(path, entry), [...names, entry], within, [...above, real]);
        }
      }
    } catch (error) {
      if (!isMissing(error)) yield { name, path, problem: messageOf(error) };
      else if (isMarkdown) yield { name, path, problem: 'it is a link to nothing' };
    }
  }

  return ({ workspace, config, home }) => {
    const own = [join(config, kind), join(home, '.claude', kind)];
    const folders = foldersDownTo(workspace);
    const projects = folders
      .toReversed()
      .flatMap((folder) => [join(folder, '.pawl', kind), join(folder, '.claude', kind)])
      .filter((folder) => !own.includes(folder));
    return firstOfEachName([
      ...projects.flatMap((folder) => [...walk(folder, [], folders[0] ?? workspace)]),
      ...own.flatMap((folder) => [...walk(folder, [], '/')]),
    ]);
  };
}

function readTemplate(path: string, stats: Stats): Template {
  const { fields, body: untrimmed } = parseFrontMatter(readMarkdown(path, stats), ['description', 'argument-hint']);
  const body = untrimmed.trim();
  if (!body) throw new Error('it holds no message');
  return {
    description: wordsIn(fields.description) || wordsIn(firstLineOf(body)),
    argumentHint: wordsIn(fields['argument-hint']) || undefined,
    body,
    fields,
  };
}

function wordsIn(value: unknown): string {
  const parts = [value].flat().filter((part) => typeof part === 'string');
  return clip(oneLine(parts.join(' ')), 120);
}

/** `$5.00` and `$10` are prices. A backslash keeps a placeholder as it is. */
const PLACEHOLDER = /(\\?)\$(?:ARGUMENTS(?:\[(\d+)\]|\b)|([1-9])(?![.,]?\d))/g;
/** A quote counts only around a whole word, so that "don't" opens none. */
const WORD = /"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g;

/** In one pass, so that an argument that looks like a placeholder stays as it was typed. */
export function fillIn(body: string, args: string): string {
  const words = [...args.matchAll(WORD)].map(([word, double, single]) => double ?? single ?? word);
  let hasPlaceholder = false;
  const filled = body.replace(PLACEHOLDER, (whole, backslash: string, fromZero?: string, fromOne?: string) => {
    if (backslash) return whole.slice(1);
    hasPlaceholder = true;
    if (fromZero === undefined && fromOne === undefined) return args;
    return words[fromZero === undefined ? Number(fromOne) - 1 : Number(fromZero)] ?? '';
  });
  return hasPlaceholder || !args ? filled : `${filled}\n\n${args}`;
}
