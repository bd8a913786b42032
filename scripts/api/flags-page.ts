// The text of docs/flags.md. It is what --help prints, so that a flag's meaning is written once.
import { HELP } from '../../src/apps/cli/help.ts';
import { flagsByCommand } from './surface.ts';

const PAGES: Record<string, string> = {
  pawl: 'terminal',
  run: 'running',
  resume: 'resuming',
  fork: 'resuming',
  diff: 'undo',
  undo: 'undo',
  replay: 'resuming',
  permissions: 'permissions',
  runs: 'running',
  show: 'running',
  export: 'export',
  view: 'viewer',
  serve: 'service',
  eval: 'eval',
  doctor: 'settings',
  acp: 'editors',
  worker: 'fleet',
  mcp: 'mcp',
  memory: 'memory',
  completion: 'running',
};

const HEAD = `# Commands and flags

This page is what \`pawl COMMAND --help\` prints. \`npm run api\` writes it from the command's own help.

Flags may stand before or after the command, as \`--name VALUE\` or \`--name=VALUE\`. What follows \`--\` is never a flag.
Most flags of \`pawl run\` are also [settings](settings.md), which gives their defaults and their variables.`;

export function flagsPage(): string {
  const sections = Object.keys(flagsByCommand()).map((name) => {
    const title = name === 'pawl' ? name : `pawl ${name}`;
    return `## ${title}\n\n\`\`\`help\n${HELP[name]}\`\`\`\n\nMore in [${PAGES[name]}.md](${PAGES[name]}.md).`;
  });
  return `${[HEAD, ...sections].join('\n\n')}\n`;
}
