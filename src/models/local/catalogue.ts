import { existsSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';

export interface CatalogueEntry {
  /** As in `--model local/NAME`. */
  name: string;
  /** The maker's own repository on huggingface.co. */
  repository: string;
  file: string;
  /** The size as published, for use offline. A download goes by what the server says. */
  bytes: number;
  /** The weights, the cache of a full window, and room for the rest of the machine. */
  memoryBytes: number;
}

/** Best first. All are trained to call tools, and are under the Apache 2.0 licence. */
export const CATALOGUE = [
  {
    name: 'qwen3-4b',
    repository: 'Qwen/Qwen3-4B-GGUF',
    file: 'Qwen3-4B-Q4_K_M.gguf',
    bytes: 2_497_280_256,
    memoryBytes: 7e9,
  },
  {
    name: 'qwen3-1.7b',
    repository: 'Qwen/Qwen3-1.7B-GGUF',
    file: 'Qwen3-1.7B-Q8_0.gguf',
    bytes: 1_834_426_016,
    memoryBytes: 5e9,
  },
  {
    name: 'smollm2-1.7b',
    repository: 'HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF',
    file: 'smollm2-1.7b-instruct-q4_k_m.gguf',
    bytes: 1_055_609_536,
    memoryBytes: 3.5e9,
  },
] as const satisfies readonly CatalogueEntry[];

export const weightsPath = (dataDir: string, entry: CatalogueEntry) => join(dataDir, 'models', entry.file);

/** A download gets its real name only once it has been checked, so being there means being whole. */
export const isDownloaded = (dataDir: string, entry: CatalogueEntry) => existsSync(weightsPath(dataDir, entry));

/** The best model that needs no download, preferring one that fits in memory. */
export function bestDownloaded(dataDir: string, memoryBytes: number): CatalogueEntry | undefined {
  const downloaded = CATALOGUE.filter((entry) => isDownloaded(dataDir, entry));
  return downloaded.find((entry) => entry.memoryBytes <= memoryBytes) ?? downloaded.at(-1);
}

/** The machine's memory, or its container's where that is less. */
export function machineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
}
