// Which of the user's variables go into a container. Those that describe the host would break the image's programs.
import type { Variables } from '../../core/folders.ts';
import { isWithin } from '../../core/rules.ts';
import type { Boundary } from '../boundary.ts';
import { UNATTENDED } from '../local.ts';
import { type Engine, runClient } from './engine.ts';

const ABOUT_THE_HOST =
  /^(_|USER|LOGNAME|HOSTNAME|SHELL|SHLVL|(OLD)?PWD|TE?MP(DIR)?|LANG(UAGE)?|DISPLAY|ENV|(SHELL|BASH)OPTS|NODE_OPTIONS|container)$|(PATH|HOME|ROOT|_VERSION)$|^(LC|LD|DYLD|XDG|DBUS|SSH|BASH|DOCKER|CONTAINERS?|PODMAN|CONDA|PAWL|GIT_CONFIG|npm)_/;

function namesHostPath(value: string, root: string): boolean {
  return [...value.matchAll(/(?:^|[\s:=,]|file:\/\/)(~?\/(?!\/)[^:,]*)/g)].some(
    ([, path = '']) => !isWithin(root, path),
  );
}

/** On top of the image's own. */
export async function containerVariables({ env, root }: Boundary, engine: Engine): Promise<Variables> {
  const passed = Object.entries(env).filter(
    ([name, value = '']) => /^[A-Za-z_]\w*$/.test(name) && !ABOUT_THE_HOST.test(name) && !namesHostPath(value, root),
  );
  const all = { ...(await gitIdentity(root, engine.env)), ...Object.fromEntries(passed), ...UNATTENDED };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}

/** The user's git settings stay outside, and without a name git makes no commit. */
async function gitIdentity(root: string, env: Variables): Promise<Variables> {
  const variables: Variables = {};
  const { ok, text } = await runClient({ program: 'git', env }, ['-C', root, 'config', '--get-regexp', '^user\\.']);
  for (const [, key = '', value] of ok ? text.matchAll(/^user\.(name|email) (.+)$/gm) : []) {
    for (const role of ['AUTHOR', 'COMMITTER']) variables[`GIT_${role}_${key.toUpperCase()}`] = value;
  }
  return variables;
}
