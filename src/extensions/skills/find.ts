// Finds the skills and reads what the prompt and the commands need of each.
import { realpathSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { attempt, isMissing, messageOf } from '../../core/errors.ts';
import { clip, shortPath } from '../../core/format.ts';
import { isWithin } from '../../core/rules.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import { firstLineOf, firstOfEachName, type MarkdownPlaces, readMarkdown } from '../markdown-files.ts';
import { type Head, readHead } from './head.ts';
import { candidatesOn, shelvesOf } from './places.ts';

export interface Skill {
  name: string;
  /** The name of its folder, by which other agents call it. */
  alias: string;
  description: string;
  argumentHint?: string;
  body: string;
  /** The number of the line of the file on which `body` begins. */
  firstLine: number;
  /** Both with links resolved. */
  path: string;
  folder: string;
  isForModel: boolean;
  isForUser: boolean;
}

export type BrokenSkill = { name: string; path: string; problem: string };

export const describeBroken = ({ path, problem }: BrokenSkill, workspace: string) =>
  `The skill ${shortPath(path, workspace)} was left out: ${problem}.`;

const MAX_DESCRIPTION_CHARS = 1024;
/** Nearly every name is such, and patterns for all scripts take milliseconds to compile. */
const PLAIN_NAME = /^[a-z\d]+(-[a-z\d]+)*$/;

export function asSkillName(words: string): string {
  if (PLAIN_NAME.test(words)) return words;
  const lower = words.normalize().toLowerCase();
  return lower.replace(/[^\p{L}\p{M}\p{N}_:.-]+/gu, '-').replace(/^[:.-]+|-+$/g, '');
}

const isName = (word: string) => word.length > 0 && word.length <= 64 && asSkillName(word) === word;

/** Gives a function that lists the skills as they are now, and reads only the files that have changed. */
export function skillFinder(): (places: MarkdownPlaces) => (Skill | BrokenSkill)[] {
  const known = new Map<string, { version: string; skill: Skill }>();

  /** `within` is what a link may not lead out of. */
  function skillAt(written: string, within: string): Skill {
    const [path, folder] = [realpathSync.native(written), realpathSync.native(dirname(written))];
    if (!isWithin(within, path) || !isWithin(within, folder)) throw new Error('it leads outside the project');
    if (!/\.md$/i.test(path)) throw new Error('it is a link to a file that is not Markdown');
    const stats = statSync(path);
    const version = `${folder}:${stats.ino}:${stats.size}:${stats.ctimeMs}`;
    const old = known.get(written);
    const read = () => parseSkill(readMarkdown(path, stats), path, folder, basename(dirname(written)));
    const skill = old?.version === version ? old.skill : read();
    known.set(written, { version, skill });
    return skill;
  }

  return (places) => {
    const shelves = shelvesOf(places);
    if (shelves.length === 0) return [];
    const root = projectRoot(places.workspace);
    // Commands can put links in the user's own folder too, where that is a link into the project.
    const liesInProject = (shelf: string) =>
      !isWithin(root, places.home) && isWithin(root, attempt(() => realpathSync.native(shelf)) ?? '/');
    const all = shelves.flatMap((shelf) => {
      const within = shelf.isProjects || liesInProject(shelf.path) ? root : '/';
      const found = candidatesOn(shelf.path).map(({ path, problem }): Skill | BrokenSkill => {
        const name = asSkillName(basename(problem ? path : dirname(path)));
        try {
          return problem ? { name, path, problem } : skillAt(path, within);
        } catch (error) {
          return { name, path, problem: isMissing(error) ? 'it is a link to nothing' : messageOf(error) };
        }
      });
      return withOwnNames(found);
    });
    return firstOfEachName(all);
  };
}

/** A folder that was copied often keeps the old `name`. It must neither vanish nor take the place of the original. */
function withOwnNames(shelf: (Skill | BrokenSkill)[]): (Skill | BrokenSkill)[] {
  const isShared = (skill: Skill) => shelf.some((other) => other !== skill && other.name === skill.name);
  return shelf.map((it) =>
    'alias' in it && it.alias !== it.name && isName(it.alias) && isShared(it) ? { ...it, name: it.alias } : it,
  );
}

function parseSkill(text: string, path: string, folder: string, folderName: string): Skill {
  const head = readHead(text);
  const body = head.body.trim();
  const heading = firstLineOf(body);
  const description = [head.field('description') || heading, head.field('when-to-use')].filter(Boolean).join(' ');
  if (!description) throw new Error('it has no description and no instructions');
  const [given, alias] = [wordIn(head, 'name').normalize(), asSkillName(folderName)];
  const name = isName(given) ? given : alias;
  if (!isName(name)) throw new Error('it needs a "name" of at most 64 letters, digits and hyphens');
  return {
    name,
    alias,
    description: clip(description, MAX_DESCRIPTION_CHARS),
    argumentHint: head.field('argument-hint') || undefined,
    body,
    firstLine: text.slice(0, text.length - head.body.trimStart().length).split('\n').length,
    path,
    folder,
    isForModel: !switchIn(head, 'disable-model-invocation', false),
    isForUser: switchIn(head, 'user-invocable', true),
  };
}

const wordIn = (head: Head, key: string) => head.field(key).replace(/ #.*/, '').toLowerCase();

function switchIn(head: Head, key: string, usual: boolean): boolean {
  const word = wordIn(head, key);
  if (!word) return usual;
  if (/^(true|yes|on|1)$/.test(word)) return true;
  if (/^(false|no|off|0)$/.test(word)) return false;
  throw new Error(`"${key}" must be true or false`);
}

/** Every skill answers to this, before its own name or its folder's. */
export const SKILL_PREFIX = 'skill:';

/** The one that a slash command of this name calls. */
export function userSkillNamed(typed: string, all: (Skill | BrokenSkill)[]): Skill | BrokenSkill | undefined {
  const name = typed.startsWith(SKILL_PREFIX) ? typed.slice(SKILL_PREFIX.length) : typed;
  const skills = all.filter((skill) => 'problem' in skill || skill.isForUser);
  return skills.find((skill) => skill.name === name) ?? skills.find((it) => 'alias' in it && it.alias === name);
}
