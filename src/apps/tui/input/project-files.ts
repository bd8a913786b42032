// The paths that `@` completes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fuzzyFilter } from '@earendil-works/pi-tui';
import type { Variables } from '../../../core/folders.ts';
import { projectRoot } from '../../../workspace/project-root.ts';

const MAX_LISTING_BYTES = 16_000_000;
const MAX_LISTING_MS = 5000;
const MAX_RANKED = 2000;

/** Files, and folders with a slash at the end, shortest first. What git ignores is left out. */
export async function listPaths(workspace: string, env: Variables): Promise<string[]> {
  const { rgPath } = await import('@vscode/ripgrep');
  const isRepository = existsSync(join(projectRoot(workspace), '.git'));
  const ignoring = isRepository ? [] : ['--no-require-git', '--no-ignore-parent'];
  const args = ['--no-config', '--files', '--null', '--hidden', '--glob=!.git', ...ignoring];
  const child = spawn(rgPath, args, {
    cwd: workspace,
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: MAX_LISTING_MS,
  });
  const chunks: Buffer[] = [];
  let size = 0;
  child.stdout.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_LISTING_BYTES) child.kill();
  });
  await once(child, 'close');
  const paths = new Set(Buffer.concat(chunks).toString().split('\0').slice(0, -1));
  for (const path of paths) paths.add(path.slice(0, path.lastIndexOf('/', path.length - 2) + 1));
  paths.delete('');
  return [...paths].sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
}

/** Best first: a match in the name, then one in the path, then the letters in order. */
export function matchPaths(paths: string[], query: string, most: number): string[] {
  if (!query) return paths.filter((path) => !path.slice(0, -1).includes('/')).slice(0, most);
  const wanted = query.toLowerCase();
  const tiers: string[][] = [[], [], [], []];
  for (const path of paths) {
    if (path !== query || !path.endsWith('/')) tiers[tierOf(path.toLowerCase(), wanted)]?.push(path);
  }
  const scattered = tiers.pop()?.slice(0, MAX_RANKED) ?? [];
  const close = tiers.flatMap((tier) => tier.slice(0, most));
  return (close.length < most ? [...close, ...fuzzyFilter(scattered, query, String)] : close).slice(0, most);
}

/** -1 where it does not match. */
function tierOf(path: string, wanted: string): number {
  const name = path.slice(path.lastIndexOf('/', path.length - 2) + 1);
  if (name.startsWith(wanted) || (wanted.includes('/') && path.startsWith(wanted))) return 0;
  if (name.includes(wanted)) return 1;
  if (path.includes(wanted)) return 2;
  return hasInOrder(path, wanted) ? 3 : -1;
}

function hasInOrder(text: string, letters: string): boolean {
  let at = 0;
  for (const letter of letters) {
    at = text.indexOf(letter, at) + 1;
    if (at === 0) return false;
  }
  return true;
}
