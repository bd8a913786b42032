import { createHash } from 'node:crypto';

/** The name that git gives to a file with these bytes. */
export const blobId = (bytes: Buffer, algorithm: 'sha1' | 'sha256' = 'sha1') =>
  createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
