import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { codeOf, PawlError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { formatBytes } from '../../core/format.ts';
import type { ModelOptions } from '../options.ts';
import { diskError, lackOfRoom } from './disk.ts';
import { findRuntime, RUNTIME_BYTES, RUNTIME_PACKAGE, RUNTIME_VERSION, runtimeFolder } from './find-runtime.ts';
import { withLock } from './lock.ts';

const INSTALL_TIMEOUT_MS = 15 * 60_000;

const NPM_ARGUMENTS = [
  'install',
  '--prefix=.',
  '--global=false',
  // Its optional dependencies are the binaries for every GPU, 732 MB in all. We name the ones we want.
  '--omit=optional',
  // Its install script would fetch llama.cpp from GitHub and compile it.
  '--ignore-scripts',
  '--no-audit',
  '--no-fund',
  '--no-update-notifier',
  '--loglevel=error',
];

/** What npm needs to start and to reach its registry. Everything else, provider keys above all, stays behind. */
const PASSED_TO_NPM = [
  /^(PATH|PATHEXT|HOME|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|COMSPEC|TMPDIR|TE?MP|VOLTA_HOME|ASDF_.*DIR)$/i,
  /^((HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|NPM_TOKEN|NODE_AUTH_TOKEN)$/i,
  /^npm_config_(registry|cache|(user|global)config|cafile|(https_|no)?proxy|offline|prefer_offline|fetch_.*)$/i,
];

const CPU_BINARIES: Record<string, string> = {
  'linux-x64': 'linux-x64',
  'linux-arm64': 'linux-arm64',
  'linux-arm': 'linux-armv7l',
  'linux-riscv64': 'linux-riscv64',
  'darwin-arm64': 'mac-arm64-metal',
  'darwin-x64': 'mac-x64',
  'win32-x64': 'win-x64',
  'win32-arm64': 'win-arm64',
};

/** The prebuilt packages for a machine. Vulkan drives every make of GPU at a fraction of CUDA's size. */
export function binaryPackages(platform: string, arch: string, hasGpu: boolean): string[] {
  const cpu = CPU_BINARIES[`${platform}-${arch}`];
  if (cpu === undefined) {
    throw new PawlError('environment', `The embedded model does not run on ${platform} ${arch}. Use another --model.`);
  }
  const vulkan = hasGpu && arch === 'x64' && platform !== 'darwin' ? [`${cpu}-vulkan`] : [];
  return [cpu, ...vulkan].map((name) => `@${RUNTIME_PACKAGE}/${name}`);
}

/** The runtime's package folder, after installing it under `dataDir` if it is nowhere yet. */
export async function ensureRuntime(dataDir: string, options: ModelOptions): Promise<string> {
  const found = findRuntime(dataDir);
  if (found !== undefined) return found;
  const folder = runtimeFolder(dataDir);
  const onWait = () => options.onProgress?.({ message: 'Waiting for another Pawl, which is installing the runtime' });
  try {
    return await withLock(
      folder,
      { signal: options.signal, onWait },
      async () => findRuntime(dataDir) ?? install(folder, options),
    );
  } catch (error) {
    throw diskError(error, dirname(folder)) ?? error;
  }
}

/** Installs beside `folder` and renames, so that the folder is either whole or absent. */
async function install(folder: string, { env = process.env, signal, onProgress }: ModelOptions): Promise<string> {
  const parent = dirname(folder);
  const packages = [RUNTIME_PACKAGE, ...binaryPackages(process.platform, process.arch, hasGpu(env))];
  const lack = await lackOfRoom(parent, RUNTIME_BYTES);
  if (lack) throw new PawlError('environment', `Cannot install the embedded model's runtime: ${lack}.`);
  const what = `${RUNTIME_PACKAGE} ${RUNTIME_VERSION} (about ${formatBytes(RUNTIME_BYTES)})`;
  onProgress?.({ message: `Installing the runtime, ${what}, in ${parent}` });

  const prefix = `${basename(folder)}.installing-`;
  const abandoned = (await readdir(parent)).filter((name) => name.startsWith(prefix));
  await Promise.all(abandoned.map((name) => remove(join(parent, name))));
  const staging = await mkdtemp(join(parent, prefix));
  try {
    const dependencies = Object.fromEntries(packages.map((name) => [name, RUNTIME_VERSION]));
    await writeFile(join(staging, 'package.json'), JSON.stringify({ private: true, dependencies }));
    await runNpm(staging, env, signal);
    await remove(folder);
    await rename(staging, folder);
  } finally {
    await remove(staging);
  }
  return join(folder, 'node_modules', RUNTIME_PACKAGE);
}

const remove = (path: string) => rm(path, { recursive: true, force: true, maxRetries: 3 });

function hasGpu(env: Variables): boolean {
  if (process.platform === 'win32') return existsSync(join(env.SystemRoot ?? 'C:\\Windows', 'System32/vulkan-1.dll'));
  return existsSync('/dev/dri/renderD128') || existsSync('/dev/nvidia0');
}

async function runNpm(cwd: string, env: Variables, signal: AbortSignal | undefined): Promise<void> {
  const passed = Object.entries(env).filter(([name]) => PASSED_TO_NPM.some((pattern) => pattern.test(name)));
  const npm = spawn('npm', NPM_ARGUMENTS, {
    cwd,
    env: { PATH: process.env.PATH, ...Object.fromEntries(passed) },
    stdio: ['ignore', 'ignore', 'pipe'],
    // On Windows npm is a batch file.
    shell: process.platform === 'win32',
    signal,
    timeout: INSTALL_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  let said = '';
  npm.stderr.setEncoding('utf8').on('data', (text: string) => {
    said = (said + text).slice(-1500);
  });
  npm.on('error', (error) => {
    said = codeOf(error) === 'ENOENT' ? 'npm is not on PATH.' : error.message;
  });
  // Wait for it to be gone even after an abort, or it would write into the folder while that is being removed.
  const exitCode = await new Promise((resolve) => npm.on('close', resolve));
  signal?.throwIfAborted();
  if (exitCode === 0) return;
  const cause = npm.killed ? `npm took more than ${INSTALL_TIMEOUT_MS / 60_000} minutes.` : said.trim();
  throw new PawlError(
    'environment',
    `Could not install the embedded model's runtime, ${RUNTIME_PACKAGE} ${RUNTIME_VERSION}:\n${cause}\n` +
      'Try again, or use another --model.',
  );
}
