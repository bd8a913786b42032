// The files that name programs for Pawl to start: MCP servers, hooks and modules of tools.
import { join, relative } from 'node:path';
import { attempt, messageOf } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { sha256 } from '../../journal/blobs.ts';
import { foldersDownTo } from '../../workspace/project-root.ts';
import type { Setup } from '../setup.ts';
import { CLAUDE_KEYS, limitsIn, readLeniently, restricts } from './claude-settings.ts';
import { readConfigFile } from './config-file.ts';
import { readState, rememberedIn } from './machine-state.ts';
import { type NamedFile, namedFiles } from './named-files.ts';
import { PROGRAM_KEYS } from './settings.ts';

export interface ProgramFile {
  /** Or "the options". */
  path: string;
  /** Where its servers and the paths of its modules start. */
  folder: string;
  /** Where its hooks start. */
  hookFolder: string;
  isProjects: boolean;
  /** Unchecked, and only the keys that belong in this file. */
  defines: JsonObject;
  /** The project's files that it runs. `changedAmong` tells whether they are still these. */
  named: NamedFile[];
  /** Of what it defines, and of `named`. */
  hash: string;
  isTrusted: boolean;
  /** Also a file of the user's own does, for the project's files that it runs. Those count as changed until then. */
  wantsTrust: boolean;
  /** Its servers that Claude Code's settings turn off. */
  turnedOff: string[];
  /** It has deny or ask rules for Claude Code, and the user has given Pawl none. */
  hasIdleRules: boolean;
  /** Why it could not be read. */
  problem?: string;
}

type Places = Pick<Setup, 'workspace' | 'project' | 'home' | 'folders' | 'given' | 'trustsAll' | 'settings'>;
type Place = [path: string, keys: readonly string[], folder: string];

const GIVEN = 'the options';

/** The user's, the project's from its root down, then what was given. Of two servers with one name, the later wins. */
export function programFiles(setup: Places): ProgramFile[] {
  const { workspace, project, home, folders, given, trustsAll, settings } = setup;
  const usersOwn: Place[] = [
    [join(home, '.claude/settings.json'), CLAUDE_KEYS, workspace],
    [join(folders.config, 'mcp.json'), ['mcpServers'], workspace],
    [join(folders.config, 'config.json'), PROGRAM_KEYS, folders.config],
  ];
  const downward = foldersDownTo(workspace);
  const projects = downward.flatMap((folder): Place[] => [
    [join(folder, '.mcp.json'), ['mcpServers'], folder],
    [join(folder, '.claude/settings.json'), CLAUDE_KEYS, folder],
    [join(folder, '.pawl/config.json'), PROGRAM_KEYS, folder],
    [join(folder, '.claude/settings.local.json'), CLAUDE_KEYS, folder],
  ]);
  const places = [...usersOwn, ...projects.filter(([path]) => !usersOwn.some(([own]) => own === path))];
  const found = [...places.map((place) => read(place, projects.includes(place))), of(GIVEN, given, workspace)];
  const files = found.filter(({ defines, problem, hasRules }) => problem || hasRules || !isEmpty(defines));
  const trusted = files.length ? rememberedIn(readState(folders.data), project).trusted : [];
  return files.map(({ turnsOff: _, hasRules, ...file }) => {
    const hookFolder = file.isProjects ? file.folder : workspace;
    const named = namedFiles(file.defines, file.folder, hookFolder, downward[0] ?? workspace);
    // Relative, so that a fork is trusted as its project is.
    const contents = named.map((it) => `\n${relative(file.folder, it.path)} ${it.sha256}`);
    const hash = sha256(JSON.stringify(file.defines) + contents.join(''));
    const runsProjects = file.isProjects
      ? !isEmpty(file.defines)
      : file.path !== GIVEN && named.some((it) => it.sha256);
    const wantsTrust = runsProjects && !file.problem && !trustsAll && !trusted.includes(hash);
    const isTrusted = !file.isProjects || !(wantsTrust || file.problem);
    const asTrusted = wantsTrust ? named.map(({ path }) => ({ path, sha256: '' })) : named;
    const turnedOff = file.path.endsWith('/.mcp.json') ? found.flatMap(({ turnsOff }) => turnsOff) : [];
    const hasIdleRules = hasRules && !restricts(settings.permissions);
    return { ...file, hookFolder, named: asTrusted, hash, isTrusted, wantsTrust, turnedOff, hasIdleRules };
  });
}

function of(path: string, content: object, folder: string, keys: readonly string[] = PROGRAM_KEYS) {
  const entries = Object.entries(content).filter(([key, value]) => keys.includes(key) && !isEmpty(value));
  const defines: JsonObject = Object.fromEntries(entries);
  const limits = limitsIn(keys === CLAUDE_KEYS ? content : {});
  return { path, folder, isProjects: false, defines, ...limits, problem: undefined as string | undefined };
}

const isEmpty = (value: unknown) =>
  value == null || value === false || (typeof value === 'object' && Object.keys(value).length === 0);

function read([path, keys, folder]: Place, isProjects: boolean) {
  try {
    return { ...of(path, readConfigFile(path, (settings) => ({ settings })) ?? {}, folder, keys), isProjects };
  } catch (error) {
    const lenient = keys === CLAUDE_KEYS && attempt(() => readLeniently(path));
    if (lenient) return { ...of(path, lenient, folder, keys), isProjects };
    return { ...of(path, {}, folder), isProjects, problem: messageOf(error) };
  }
}

/** Pawl's own file has the switch among the events. */
export const disablesHooks = ({ defines: { disableAllHooks, hooks } }: ProgramFile) =>
  disableAllHooks === true || (isObject(hooks) && hooks.disableAllHooks === true);

export const idleRuleWarnings = (files: readonly ProgramFile[]) =>
  files
    .filter(({ hasIdleRules }) => hasIdleRules)
    .map(
      ({ path }) =>
        `The deny and ask rules in ${path} do not hold for Pawl. Put those that you need under "permissions" in Pawl's settings.`,
    );

/** `policy` is the file of one that keeps all programs in the sandbox. */
export const programWarnings = (files: readonly ProgramFile[], policy?: string): string[] => [
  ...files.flatMap(({ path, defines, problem, isTrusted }) => {
    if (problem) return `${problem} Nothing that it defines is used.`;
    if (policy && (defines.hooks || defines.toolModules))
      return `Ignored the hooks and modules in ${path}: the policy in ${policy} keeps programs in the sandbox.`;
    const why = 'it is not trusted, or it or a file that it runs has changed';
    return isTrusted ? [] : `Ignored ${Object.keys(defines).join(', ')} in ${path}: ${why}. Pass --trust to use them.`;
  }),
  ...idleRuleWarnings(files),
];
