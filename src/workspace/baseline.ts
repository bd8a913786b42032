// Which files differ from how the run found them, whoever or whatever changed them.
import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import type { Variables } from '../core/folders.ts';
import { MIB } from '../core/format.ts';
import { listFiles, listFilesAround, MAX_FILES } from './list-files.ts';

/** Content is compared up to these sizes. Beyond them, and outside the workspace, a file that was written counts as changed. */
const HASHED_FILE_BYTES = 4 * MIB;
const HASHED_TOTAL_BYTES = 128 * MIB;
/** File times are coarse: one written this soon before we looked could be written again without its time moving. */
const COARSE_TIME_MS = 2000;

interface Fingerprint {
  stamp: string;
  content: string | undefined;
  isRecent: boolean;
}

export interface Baseline {
  covers(name: string): boolean;
  /** Sorted relative paths. Undefined where the workspace is too large to follow. */
  changedFiles(): Promise<string[] | undefined>;
}

export async function takeBaseline(root: string, env: Variables, skip: string): Promise<Baseline> {
  const before = new Map<string, Fingerprint>();
  let room = HASHED_TOTAL_BYTES;
  const isWhole = await eachFile(root, env, skip, (name, stats) => {
    const isHashed = !name.startsWith('../') && stats.size <= Math.min(HASHED_FILE_BYTES, room);
    if (isHashed) room -= stats.size;
    const content = isHashed ? contentOf(join(root, name), stats) : undefined;
    before.set(name, { stamp: stampOf(stats), content, isRecent: Date.now() - stats.ctimeMs < COARSE_TIME_MS });
  });

  function differs(name: string, old: Fingerprint): boolean {
    const stats = statOf(join(root, name));
    if (!stats || stats.isDirectory()) return true;
    const isUntouched = stampOf(stats) === old.stamp;
    if (old.content === undefined || stats.size > HASHED_FILE_BYTES) return !isUntouched;
    return (!isUntouched || old.isRecent) && contentOf(join(root, name), stats) !== old.content;
  }

  async function changedFiles(): Promise<string[] | undefined> {
    const added = new Set<string>();
    const noteIfNew = (name: string) => void (before.has(name) || added.add(name));
    if (!isWhole || !(await eachFile(root, env, skip, noteIfNew))) return undefined;
    const changed = [...before].filter(([name, old]) => differs(name, old)).map(([name]) => name);
    return [...changed, ...added].sort();
  }

  return { covers: (name) => before.has(name), changedFiles };
}

/** False where there are too many files. `skip` is a folder to leave out: Pawl's own, should it be in the workspace. */
async function eachFile(root: string, env: Variables, skip: string, visit: (name: string, stats: Stats) => void) {
  const names = (await Promise.all([listFiles(root, env), listFilesAround(root, env)])).flat();
  for (const [index, name] of names.entries()) {
    if (names.length > MAX_FILES) return false;
    // A large tree must not hold up the reply that is streaming in meanwhile.
    if (index % 256 === 255) await breathe();
    const path = join(root, name);
    const stats = path.startsWith(`${skip}/`) ? undefined : statOf(path);
    if (!stats) continue;
    // Git lists a submodule or a nested repository as one entry.
    if (stats.isDirectory()) for (const inner of await listFiles(path, env)) names.push(join(name, inner));
    else visit(name, stats);
  }
  return true;
}

const stampOf = (stats: Stats) => `${stats.ino}:${stats.size}:${stats.mode}:${stats.mtimeMs}:${stats.ctimeMs}`;

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function contentOf(path: string, stats: Stats): string | undefined {
  try {
    if (stats.isSymbolicLink()) return `link:${readlinkSync(path)}`;
    if (!stats.isFile()) return undefined;
    return `${stats.mode & 0o100}:${createHash('sha256').update(readFileSync(path)).digest('base64')}`;
  } catch {
    return undefined;
  }
}
