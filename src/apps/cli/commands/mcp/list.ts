import { reportOn } from '../../../../agent/extensions/mcp-report.ts';
import { configuredServers, openPool } from '../../../../agent/extensions/mcp-servers.ts';
import { programFiles } from '../../../../agent/settings/programs.ts';
import type { Setup } from '../../../../agent/setup.ts';
import { shelvesOf, waitForServers } from '../../../../tools/mcp/shelf.ts';
import { NO_SERVERS, serverNotes, serverRow } from '../../../common/commands/mcp.ts';
import { asColumns } from '../../../common/text.ts';
import type { Flags } from '../../flags.ts';
import { printJson, stderr, stdout, warn } from '../../terminal.ts';

const PATIENCE_MS = 30_000;

async function tryServers(setup: Setup) {
  const configured = configuredServers(setup);
  const pool = await openPool();
  try {
    pool.follow(configured.flatMap((it) => ('launch' in it ? it.launch : [])));
    await waitForServers(shelvesOf(pool.servers()), PATIENCE_MS);
    return reportOn(configured, pool.servers());
  } finally {
    await pool.close();
  }
}

export async function list(setup: Setup, _: string[], flags: Flags): Promise<void> {
  warn(...programFiles(setup).flatMap(({ path, problem }) => (path.endsWith('mcp.json') && problem) || []));
  const servers = await tryServers(setup);
  if (servers.length === 0) return stderr.line(NO_SERVERS);
  if (flags.has('json')) {
    for (const { setAside, ...server } of servers) printJson({ type: 'mcp_server', ...server, set_aside: setAside });
    return;
  }
  const rows = servers.map((server) => serverRow(server, setup.workspace));
  for (const line of asColumns(rows)) stdout.line(line);
  for (const note of servers.flatMap(serverNotes)) stdout.line(note, 'yellow');
}
