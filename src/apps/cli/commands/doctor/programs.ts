// What `pawl doctor` says of hooks, servers and modules. It starts none of them.
import { existsSync } from 'node:fs';
import { hooksIn } from '../../../../agent/extensions/open-hooks.ts';
import { modulePaths } from '../../../../agent/extensions/open-modules.ts';
import { disablesHooks, type ProgramFile, programFiles } from '../../../../agent/settings/programs.ts';
import type { Setup } from '../../../../agent/setup.ts';
import { clip } from '../../../../core/format.ts';
import { isObject } from '../../../../core/json.ts';

export interface Listing {
  name: string;
  lines: string[];
  doubts: string[];
}

/** Only the kinds that some file defines. */
export function listPrograms(setup: Setup): Listing[] {
  const files = programFiles(setup);
  function listing(name: string, namesIn: (file: ProgramFile) => string[], doubts: string[] = []): Listing {
    const linesOf = (some: ProgramFile[], state: string) =>
      some.flatMap((file) => namesIn(file).map((it) => `${it} (${file.path}, ${state})`));
    const trusted = files.filter(({ wantsTrust }) => !wantsTrust);
    const untrusted = files.filter(({ wantsTrust }) => wantsTrust);
    return {
      name,
      lines: linesOf(trusted, 'trusted'),
      doubts: [...linesOf(untrusted, 'not trusted'), ...doubts],
    };
  }
  const hooks = (file: ProgramFile) => hooksIn([file]).hooks.map((it) => `${it.event}: ${clip(it.command, 60)}`);
  const servers = ({ defines: { mcpServers } }: ProgramFile) => (isObject(mcpServers) ? Object.keys(mcpServers) : []);
  const modules = (file: ProgramFile) => modulePaths(file, setup.home);

  const switchedOff = files.filter((file) => file.isTrusted && disablesHooks(file));
  const ofHooks = [...switchedOff.map(({ path }) => `${path} turns all hooks off.`), ...hooksIn(files).warnings];
  const missing = files.flatMap(modules).filter((path) => !existsSync(path));
  return [
    listing('hooks', hooks, ofHooks),
    listing('MCP servers', servers),
    listing(
      'tool modules',
      modules,
      missing.map((path) => `There is no file ${path}.`),
    ),
    { name: 'unreadable', lines: [], doubts: files.flatMap(({ problem }) => problem ?? []) },
  ].filter(({ lines, doubts }) => lines.length + doubts.length > 0);
}
