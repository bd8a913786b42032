// Pack files: many objects in one append-only file, with a disposable index beside it. docs/undo.md gives the format.
import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { deflateRaw, deflateRawSync, inflateRawSync } from 'node:zlib';
import { codeOf } from '../../core/errors.ts';
import { KIB, MIB } from '../../core/format.ts';
import { syncFolder } from '../files/disk.ts';

const ID_BYTES = 32;
const HEADER_BYTES = ID_BYTES + 1 + 4;
const INDEX_ROW_BYTES = ID_BYTES + 6 + 4;
const [PLAIN, DEFLATED] = [0, 1];

/** Where a record is. `pack` is the file's path without its ending. */
export interface Place {
  pack: string;
  offset: number;
  length: number;
}

export const idOf = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

export async function toRecord(id: string, bytes: Buffer): Promise<Buffer> {
  let body = bytes;
  if (bytes.length > 256 * KIB) body = await promisify(deflateRaw)(bytes, { level: 1 });
  else if (bytes.length > 128) body = deflateRawSync(bytes, { level: 1 });
  if (body.length >= bytes.length) body = bytes;
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.write(id, 'hex');
  header.writeUInt8(body === bytes ? PLAIN : DEFLATED, ID_BYTES);
  header.writeUInt32BE(body.length, ID_BYTES + 1);
  return Buffer.concat([header, body]);
}

/** Undefined unless the bytes there are exactly those that `id` names. */
export function readObject(id: string, { pack, offset, length }: Place): Buffer | undefined {
  let fd: number | undefined;
  try {
    fd = fs.openSync(`${pack}.pack`, 'r');
    if (offset + length > fs.fstatSync(fd).size) return undefined;
    const record = Buffer.allocUnsafe(length);
    fs.readSync(fd, record, 0, length, offset);
    const body = record.subarray(HEADER_BYTES);
    const bytes = record[ID_BYTES] === DEFLATED ? inflateRawSync(body) : body;
    return idOf(bytes) === id ? bytes : undefined;
  } catch (error) {
    // Being out of file descriptors, say, is no sign of damage.
    if (error instanceof Error && 'syscall' in error && !['ENOENT', 'EIO'].includes(codeOf(error) ?? '')) throw error;
    return undefined;
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}

export function listPacks(folder: string): string[] {
  const names = fs.readdirSync(folder).filter((name) => name.endsWith('.pack'));
  return names.sort().map((name) => join(folder, name.slice(0, -'.pack'.length)));
}

export const packSize = (pack: string) => fs.statSync(`${pack}.pack`).size;

export const totalSize = (folder: string) => listPacks(folder).reduce((sum, pack) => sum + packSize(pack), 0);

/** The records that are known to be on the disk: a row is written only after its record was synced. */
export function* indexedRecords(pack: string): Generator<[string, Place]> {
  if (!fs.existsSync(`${pack}.index`)) return;
  const rows = fs.readFileSync(`${pack}.index`);
  const size = packSize(pack);
  for (let at = 0; at + INDEX_ROW_BYTES <= rows.length; at += INDEX_ROW_BYTES) {
    const [offset, length] = [rows.readUIntBE(at + ID_BYTES, 6), rows.readUInt32BE(at + ID_BYTES + 6)];
    if (offset + length <= size) yield [rows.toString('hex', at, at + ID_BYTES), { pack, offset, length }];
  }
}

/** Every whole record, found without the index. */
export function scanRecords(pack: string): [string, Place][] {
  const fd = fs.openSync(`${pack}.pack`, 'r');
  try {
    const { size } = fs.fstatSync(fd);
    const header = Buffer.alloc(HEADER_BYTES);
    const records: [string, Place][] = [];
    for (let offset = 0; fs.readSync(fd, header, 0, HEADER_BYTES, offset) === HEADER_BYTES; ) {
      const length = HEADER_BYTES + header.readUInt32BE(ID_BYTES + 1);
      if (offset + length > size) break;
      records.push([header.toString('hex', 0, ID_BYTES), { pack, offset, length }]);
      offset += length;
    }
    return records;
  } finally {
    fs.closeSync(fd);
  }
}

export type PackWriter = ReturnType<typeof startPack>;

/** Each writer has a pack to itself, so writers need no lock. After an error, close it and start another. */
export function startPack(folder: string) {
  const pack = join(folder, `${Date.now()}-${randomBytes(6).toString('hex')}`);
  const fd = fs.openSync(`${pack}.pack`, 'ax', 0o600);
  const unsynced = new Map<string, Place>();
  let waiting: Buffer[] = [];
  let [size, written] = [0, 0];
  let isNew = true;

  function write() {
    fs.writeFileSync(fd, Buffer.concat(waiting));
    [waiting, written] = [[], size];
  }

  return {
    has: (id: string) => unsynced.has(id),
    add(id: string, record: Buffer): void {
      unsynced.set(id, { pack, offset: size, length: record.length });
      waiting.push(record);
      size += record.length;
      if (size - written > MIB) write();
    },
    /** Gives the records that have now become durable. */
    async sync(): Promise<[string, Place][]> {
      if (!unsynced.size) return [];
      write();
      await promisify(fs.fdatasync)(fd);
      if (isNew) syncFolder(folder);
      isNew = false;
      const records = [...unsynced];
      fs.appendFileSync(`${pack}.index`, indexRows(records), { mode: 0o600 });
      unsynced.clear();
      return records;
    },
    close: () => fs.closeSync(fd),
  };
}

function indexRows(records: [string, Place][]): Buffer {
  const rows = Buffer.alloc(records.length * INDEX_ROW_BYTES);
  records.forEach(([id, { offset, length }], row) => {
    const at = row * INDEX_ROW_BYTES;
    rows.write(id, at, 'hex');
    rows.writeUIntBE(offset, at + ID_BYTES, 6);
    rows.writeUInt32BE(length, at + ID_BYTES + 6);
  });
  return rows;
}
