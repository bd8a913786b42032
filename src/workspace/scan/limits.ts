import { MIB } from '../../core/format.ts';

export interface Limits {
  /** A larger file is not held. */
  fileBytes: number;
  /** Past either of these, the rest of the workspace is not held. */
  totalBytes: number;
  paths: number;
}

export const LIMITS: Limits = { fileBytes: 32 * MIB, totalBytes: 1024 * MIB, paths: 200_000 };
