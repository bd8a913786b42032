// AGENTS.md and its kin: the user's own file, then one per folder from the repository's root down to the workspace.
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { decodeDocument } from '../core/encoding.ts';
import { codeOf, messageOf } from '../core/errors.ts';
import type { Instructions } from '../core/events.ts';
import { formatBytes, KIB, MIB } from '../core/format.ts';
import { foldersDownTo } from '../workspace/project-root.ts';

const MAX_TOTAL_BYTES = 32 * KIB;
const MAX_FILE_BYTES = MIB;
const MAX_IMPORT_DEPTH = 5;

/** In each folder, the first of these that says anything is used. */
const AGENTS_FILES = ['AGENTS.override.md', 'AGENTS.md'];
/** Where there is none, all of these are. */
const CLAUDE_FILES = ['CLAUDE.md', '.claude/CLAUDE.md', 'CLAUDE.local.md'];

export function loadInstructions(workspace: string, userFolder: string) {
  const folders = foldersDownTo(workspace);
  const root = folders[0] ?? workspace;
  const instructions: Instructions[] = [];
  const warnings: string[] = [];
  const loaded = new Set<string>();
  let room = MAX_TOTAL_BYTES;

  /** Gives the file's text if it has any. A project's file may not lead out of the project, by link or by import. */
  function add(path: string, isProjects: boolean): string | undefined {
    const source = isProjects ? relative(workspace, path) : path;
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats?.isFile()) return undefined;
      const real = realpathSync(path);
      if (loaded.has(real)) return undefined;
      loaded.add(real);
      if (isProjects && relative(root, real).startsWith('../')) throw new Error('it leads outside the project');
      if (stats.size > MAX_FILE_BYTES) throw new Error(`it is over ${formatBytes(MAX_FILE_BYTES)}`);
      const text = decodeDocument(readFileSync(real))?.trim();
      if (text === undefined) throw new Error('it is not a text file');
      if (text) instructions.push({ source, text: fitted(text, source) });
      return text || undefined;
    } catch (error) {
      if (codeOf(error) !== 'ENOTDIR')
        warnings.push(`The instructions in ${source} were left out: ${messageOf(error)}.`);
      return undefined;
    }
  }

  function fitted(text: string, source: string): string {
    const bytes = Buffer.from(text);
    const available = room;
    room = Math.max(0, room - bytes.length);
    if (bytes.length <= available) return text;
    warnings.push(`Instructions are limited to ${formatBytes(MAX_TOTAL_BYTES)} in all, so ${source} was cut short.`);
    const lineEnd = bytes.lastIndexOf('\n', available);
    return `${bytes.toString('utf8', 0, lineEnd > 0 ? lineEnd : available)}\n[Cut short. Read ${source} for the rest.]`;
  }

  function addWithImports(path: string, depth = 0): void {
    const text = add(path, true);
    if (!text || depth === MAX_IMPORT_DEPTH) return;
    for (const name of importsIn(text)) addWithImports(resolve(dirname(path), name), depth + 1);
  }

  AGENTS_FILES.some((name) => add(join(userFolder, name), false));
  for (const folder of folders) {
    if (AGENTS_FILES.some((name) => add(join(folder, name), true))) continue;
    for (const name of [...CLAUDE_FILES, ...ruleFiles(folder)]) addWithImports(join(folder, name));
  }
  return { instructions, warnings };
}

/** `@path` outside code. Most such words name no file, and are passed over. */
function importsIn(text: string): string[] {
  const prose = text.replace(/```[\s\S]*?```|`[^`\n]*`/g, '');
  return [...prose.matchAll(/(?<=^|\s)@(\S{1,200})/g)].map((match) => (match[1] ?? '').replace(/[.,;:)]+$/, ''));
}

function ruleFiles(folder: string): string[] {
  try {
    const names = readdirSync(join(folder, '.claude/rules'), { recursive: true, encoding: 'utf8' });
    return names
      .filter((name) => name.endsWith('.md'))
      .sort()
      .map((name) => join('.claude/rules', name));
  } catch {
    return [];
  }
}
