import { bestDownloaded, CATALOGUE, machineMemory } from './catalogue.ts';
import { findRuntime, RUNTIME_BYTES } from './find-runtime.ts';

export interface EmbeddedStatus {
  /** The catalogue name of the model that `local/default` would try first. */
  model: string;
  /** What first use still has to fetch, runtime and weights together. 0 when both are there. */
  downloadBytes: number;
}

/** What using the embedded model would take on this machine. It touches no network and changes nothing. */
export async function describeEmbedded(dataDir: string): Promise<EmbeddedStatus> {
  const memory = machineMemory();
  const downloaded = bestDownloaded(dataDir, memory);
  const fitting = CATALOGUE.find((entry) => entry.memoryBytes <= memory);
  const entry = downloaded ?? fitting ?? CATALOGUE.at(-1) ?? CATALOGUE[0];
  const runtimeInstalled = findRuntime(dataDir) !== undefined;
  return {
    model: entry.name,
    downloadBytes: (downloaded ? 0 : entry.bytes) + (runtimeInstalled ? 0 : RUNTIME_BYTES),
  };
}
