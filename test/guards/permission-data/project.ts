// A small project and a stand-in for its sandbox, shared by the tests and the benchmark. Commands are judged, never run.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import type { Confinement } from '../../../src/core/environment.ts';
import type { CallVerdict } from '../../../src/core/guard.ts';
import { type Grant, isWithin, type Rules } from '../../../src/core/rules.ts';
import { NEW_RUN } from '../../../src/core/run-state.ts';
import type { Effect } from '../../../src/core/tool.ts';
import { type Permissions, permissionGuard } from '../../../src/guards/permission.ts';

const FILES = `README.md a.txt b.txt .env .env.example app.log src/main.py src/util.py src/__pycache__/main.pyc
  docs/guide.md docs/_build/index.html build/out.o dist/app.js .venv/bin/python node_modules/left/index.js data/app.db
  .git/HEAD .git/index .git/hooks/pre-commit`.split(/\s+/);
const GIT_CONFIG = '[alias]\n\tup = push origin\n\tst = status\n\tnuke = "!git clean -xfd"\n\toops = commit --amend\n';

/** Names that projects commonly ignore. No snapshot holds them, whether or not they exist here. */
const IGNORED = /^(\.git|\.env|\.?venv|\.tox|_?build|dist|target|node_modules)$|\.(egg-info|log|db|sqlite3?|so|o)$/;
const CACHE = /^(__pycache__|\.\w+_cache)$|\.pyc$/;

export type Changes = Partial<Omit<Permissions, 'rules'>> & Partial<Rules> & { grants?: Grant[] };

export function makeProject() {
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'pawl-judged-')));
  const [workspace, home, outside] = [join(top, 'project'), join(top, 'home'), join(top, 'outside')];
  for (const path of [...FILES.map((name) => join(workspace, name)), join(home, '.ssh/key'), join(outside, 'note')]) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, '');
  }
  writeFileSync(join(workspace, '.git/config'), GIT_CONFIG);
  symlinkSync('build', join(workspace, 'latest'));
  symlinkSync(outside, join(workspace, 'elsewhere'));

  function accessTo(path: string): ReturnType<Confinement['accessTo']> {
    if (isWithin(join(home, '.ssh'), path)) return 'hidden';
    if (['.git/hooks', '.git/config'].some((name) => isWithin(join(workspace, name), path))) return 'protected';
    if (isWithin(workspace, path)) return 'writable';
    return isWithin('/tmp', path) && !isWithin(top, path) ? 'private' : 'read-only';
  }
  const confinement = { name: 'stand-in', accessTo } as Confinement;

  async function isHeld(path: string) {
    const name = relative(workspace, path);
    const hasIgnored = (file: string) => file.split('/').some((step) => IGNORED.test(step));
    if (name.split('/').some((step) => CACHE.test(step))) return true;
    return !hasIgnored(name) && !FILES.some((file) => isWithin(path, join(workspace, file)) && hasIgnored(file));
  }

  /** The default mode in a sandbox, unless changed. */
  function permissions({ allow = [], ask = [], deny = [], ...changes }: Changes = {}): Permissions {
    const rules = () => ({ allow, ask, deny });
    return { mode: 'risky', workspace, home, confinement, isReadOnly: false, isHeld, rules, ...changes };
  }

  async function judge(effect: Effect | string, changes: Changes = {}, name = 'bash'): Promise<CallVerdict> {
    const verdict = await permissionGuard(permissions(changes)).beforeCall?.(
      { id: 'call', name, arguments: '{}' },
      typeof effect === 'string' ? { type: 'command', command: effect } : effect,
      { ...NEW_RUN, grants: changes.grants ?? [] },
    );
    if (!verdict) throw new Error('The permission guard has no beforeCall.');
    return verdict;
  }

  return { workspace, home, outside, permissions, judge, remove: () => rmSync(top, { recursive: true }) };
}

/** One command a line, with ⏎ for a line break inside one. A line that starts with # is a heading. */
export const commandsIn = (table: string) =>
  table
    .split('\n')
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => line.replaceAll('⏎', '\n'));
