// From chosen weights to a model in memory, for chat and for embeddings alike.
import { resolve } from 'node:path';
import { PawlError } from '../../core/errors.ts';
import { userFolders } from '../../core/folders.ts';
import { formatBytes } from '../../core/format.ts';
import type { ModelOptions } from '../options.ts';
import type { Weights } from './choose-weights.ts';
import { bytesToFetch, download } from './download.ts';
import { ensureRuntime } from './install-runtime.ts';
import type { LlamaModel } from './llama-types.ts';
import { loadRuntime, type Runtime } from './load-runtime.ts';

export const dataDirOf = ({ dataDir, env = process.env }: ModelOptions) => resolve(dataDir ?? userFolders(env).data);

/**
 * Calls `open` once the runtime has started and the weights are on disk, and closes the runtime if that fails.
 * Cheapest first: nothing is downloaded for a runtime that does not start.
 */
export async function withWeights<T>(
  weights: Weights,
  dataDir: string,
  options: ModelOptions,
  open: (runtime: Runtime) => Promise<T>,
): Promise<T> {
  announceDownload(weights, options);
  const runtime = await loadRuntime(await ensureRuntime(dataDir, options));
  try {
    if (weights.remote) await download(weights.remote, weights.path, options);
    return await open(runtime);
  } catch (error) {
    await runtime.close();
    throw error;
  }
}

function announceDownload({ name, path, remote }: Weights, { onProgress }: ModelOptions): void {
  if (remote === undefined) return;
  const left = bytesToFetch(remote, path);
  const size = formatBytes(remote.bytes) + (left < remote.bytes ? ` (${formatBytes(left)} to go)` : '');
  onProgress?.({ message: `The model ${name} is a download of ${size}, from ${remote.url.host} to ${path}` });
}

export async function loadWeights(runtime: Runtime, { path }: Weights, options: ModelOptions): Promise<LlamaModel> {
  try {
    return runtime.keep(await runtime.llama.loadModel({ modelPath: path, loadSignal: options.signal }));
  } catch (error) {
    options.signal?.throwIfAborted();
    throw new PawlError(
      'environment',
      `Could not load ${path} (${runtime.explain(error)}). If it is damaged, delete it and download it again.`,
      { cause: error },
    );
  }
}
