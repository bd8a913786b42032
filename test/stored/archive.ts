// A frozen fixture is a folder as Pawl left it on disk, with its modes, links and empty folders.
import { isUtf8 } from 'node:buffer';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Project, REPOSITORY } from '../support/project.ts';

/** Where every fixture was made. */
export const MADE_IN = '/tmp/example';
export const FIXTURES = join(REPOSITORY, 'test', 'fixtures', 'stored');

/** One of the workspaces in such a folder. They all share one home. */
export function placeIn(root: string, name: string) {
  const [dir, home] = [join(root, name), join(root, 'home')];
  const pawlHome = join(home, 'pawl');
  const env = { PATH: process.env.PATH, HOME: home, LANG: 'C.UTF-8', PAWL_HOME: pawlHome };
  const text = (file: string) =>
    fs.existsSync(join(dir, file)) ? fs.readFileSync(join(dir, file), 'utf8') : undefined;
  return { base: tmpdir(), dir, home, pawlHome, env, text } as Project;
}

/** `facts` is what a test must know of it, such as ids and secrets. */
export function freeze(name: string, facts: object): void {
  fs.writeFileSync(join(MADE_IN, 'facts.json'), JSON.stringify(facts));
  fs.mkdirSync(FIXTURES, { recursive: true });
  const archive = execFileSync('tar', ['-cz', '--sort=name', '--numeric-owner', '-C', MADE_IN, '.']);
  fs.writeFileSync(join(FIXTURES, `${name}.tar.gz`), archive, { flag: 'wx' });
}

export function unpack(name: string): string {
  const root = fs.mkdtempSync(join(tmpdir(), 'stored-'));
  execFileSync('tar', ['-xzf', join(FIXTURES, `${name}.tar.gz`), '--no-same-owner', '-C', root]);
  return root;
}

export const entriesUnder = (root: string) =>
  fs.readdirSync(root, { withFileTypes: true }).flatMap((entry): string[] => {
    const path = join(root, entry.name);
    return entry.isDirectory() ? [...entriesUnder(path), path] : [path];
  });

/** How format 1 names a workspace's folder, an evaluation's, or a login's file. It is not imported, since a change to it must fail a test. */
const hashOf = (text: string, digits: number) => createHash('sha256').update(text).digest('hex').slice(0, digits);

/** The fixture as if it had been made in a new folder, with the servers at `addresses`. */
export function thaw(name: string, addresses: Record<string, string>) {
  const root = unpack(name);
  const readFacts = () => JSON.parse(fs.readFileSync(join(root, 'facts.json'), 'utf8'));
  const made = readFacts().addresses;
  const entries = entriesUnder(root);
  const swaps = new Map<string, string>([[MADE_IN, root]]);
  // A token lasts ten years at most.
  swaps.set('"expiresAt":"20', '"expiresAt":"29');
  // Some runs worked in folders that are gone.
  const named = JSON.stringify(readFacts()).match(/(?<="workspace":")[^"]+/g) ?? [];
  for (const path of [...named, ...entries.map((entry) => entry.replace(root, MADE_IN))])
    swaps.set(hashOf(path, 16), hashOf(path.replace(MADE_IN, root), 16));
  // An evaluation with no --output is found by its sources.
  const sources: string[] = readFacts().interrupted?.sources ?? [];
  const nameIn = (folder: string) => hashOf(sources.map((source) => join(folder, source)).join('\0'), 8);
  if (sources.length) swaps.set(`-${nameIn(MADE_IN)}`, `-${nameIn(root)}`);
  for (const [server, address] of Object.entries(addresses))
    swaps.set(made[server], address).set(hashOf(made[server], 32), hashOf(address, 32));
  const pattern = new RegExp([...swaps.keys()].join('|'), 'g');
  const moved = (text: string) => text.replace(pattern, (old) => swaps.get(old) ?? old);
  // A request is stored by byte offsets and a hash, and a blob is named by its hash.
  const movedLine = (line: string) => (/^\{"type":"(side_)?request"/.test(line) ? line : moved(line));

  for (const path of entries) {
    const stat = fs.lstatSync(path);
    const bytes = stat.isFile() && !path.includes('/blobs/') ? fs.readFileSync(path) : undefined;
    if (bytes && isUtf8(bytes) && !bytes.includes(0) && bytes.toString().search(pattern) >= 0) {
      fs.writeFileSync(path, bytes.toString().split('\n').map(movedLine).join('\n'));
      fs.utimesSync(path, stat.atime, stat.mtime);
    }
    if (stat.isSymbolicLink()) {
      const target = fs.readlinkSync(path);
      fs.rmSync(path);
      fs.symlinkSync(moved(target), path);
    }
    fs.renameSync(path, path.replace(/[^/]+$/, moved));
  }
  return { root, facts: readFacts(), moved, at: (workspace: string) => placeIn(root, workspace) };
}
