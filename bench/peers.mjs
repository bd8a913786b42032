// Pawl beside the installed peers and a bare loop, against a model that answers at once. docs/measurements.md has the method.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, formatRatio, printTable } from './common/figures.mjs';
import { quit, readOptions } from './common/options.mjs';
import { BARE_LOOP, PEERS, PEERS_DIR } from './peers/agents.mjs';
import { runIsolated } from './peers/isolate.mjs';
import { installedMegabytes, megabytesIn } from './peers/size.mjs';

/** A target is a share of the best peer's figure, or a figure of its own. */
const ROWS = [
  { label: 'Launch to first request, ms', figure: 'launch', share: 0.5 },
  { label: 'A shell step, ms', figure: 'shell', share: 0.5 },
  { label: 'A file read, ms', figure: 'read', share: 0.5 },
  { label: 'A step at steps 451-500, ms', figure: 'late', share: 0.5 },
  { label: 'Peak memory over 500 steps, all processes, MB', figure: 'memory', share: 0.7 },
  { label: 'First request with bash, read, edit and write, bytes', figure: 'bytesWithFourTools', most: 4000 },
  { label: 'First request with the default tools, bytes', figure: 'bytes', most: 8000 },
  { label: 'Installed size, MB', figure: 'size', most: 60 },
];

const { rounds, hasSize } = readOptions();
if (process.platform !== 'linux') quit('Measuring beside the peers needs Linux, for its network namespaces and /proc.');

const peers = PEERS.filter(({ program }) => existsSync(program));
for (const { name, id } of PEERS.filter((peer) => !peers.includes(peer))) {
  console.log(`${name} is not in ${PEERS_DIR}, so it is left out. To install it: bash bench/peers/install.sh ${id}`);
}

const args = [String(rounds), ...peers.map(({ id }) => id)];
const results = JSON.parse(runIsolated(join(import.meta.dirname, 'peers/measure.mjs'), args));
// These four are all that pi offers. The bare loop describes no tools, so its request says nothing.
if (results.pi) results.pi.bytesWithFourTools = results.pi.bytes;
delete results[BARE_LOOP.name].bytes;
if (hasSize) {
  for (const { name, folder } of peers) results[name].size = megabytesIn(folder);
  results.Pawl.size = await installedMegabytes().catch(({ message }) => {
    results.Pawl.problem ??= `${message}\nTo leave out the size, which needs the npm registry: --no-size`;
  });
}

function rowOf({ label, figure, share, most }) {
  const own = results.Pawl[figure];
  const best = Math.min(...peers.map(({ name }) => results[name][figure] ?? Infinity));
  const ratio = own && best < Infinity ? own / best : undefined;
  const [judged, limit] = share ? [ratio, share] : [own, most];
  const verdict = judged === undefined ? '' : judged <= limit ? ', met' : ', missed';
  const figures = Object.values(results).map((result) => result[figure]);
  return [label, ...figures, ratio && formatRatio(ratio), `${share ? `${share}x` : format(most)}${verdict}`];
}

const named = peers.map(({ name, manifest }) => `${name} ${JSON.parse(readFileSync(manifest, 'utf8')).version}`);
printTable(
  `Medians over rounds: ${rounds}. Only Pawl runs its commands in a sandbox.`,
  ['', BARE_LOOP.name, 'Pawl', ...named, 'Pawl to the best peer', 'Target'],
  ROWS.filter(({ figure }) => hasSize || figure !== 'size').map(rowOf),
);
for (const [name, { problem }] of Object.entries(results)) {
  if (!problem) continue;
  console.error(`${name} was not measured in full. ${problem}`);
  process.exitCode = 1;
}
