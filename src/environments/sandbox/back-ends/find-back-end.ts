// On the launch path: few imports, and no spawn in the usual case.

import type { Variables } from '../../../core/folders.ts';
import { childProcess } from '../../child-process.ts';
import { findProgram, trustedFolders } from '../../trusted-programs.ts';
import { mayMount, plainlyAllowsNamespaces } from './kernel.ts';

export type BackEndName = 'bubblewrap' | 'landlock' | 'seatbelt';

export interface BackEnd {
  name: BackEndName;
  /** `bwrap`, `landlock-run` or `sandbox-exec`, by its full path. */
  program: string;
  /** A PATH for the programs that set a sandbox up, which run outside it. */
  path: string;
  /** Root with the right to mount needs no user namespace, in which other users' files would be closed to it. */
  privileged: boolean;
}

type Found = BackEnd | { problem: string };

const PROBE_DEADLINE_MS = 5000;
const SYSTEM_BUBBLEWRAP = ['/usr/bin/bwrap', '/bin/bwrap'];

/** Tries each back end that is in any doubt. Programs inside `workspace` are passed over. */
export async function findBackEnd(env: Variables, only?: BackEndName, workspace = process.cwd()): Promise<Found> {
  const here: BackEndName[] = process.platform === 'linux' ? ['bubblewrap', 'landlock'] : [];
  if (process.platform === 'darwin') here.push('seatbelt');
  const folders = trustedFolders(env.PATH ?? '', workspace);
  const causes: string[] = [];
  for (const name of here.filter((name) => name === (only ?? name))) {
    const found = await tryBackEnd(name, folders, workspace);
    if (typeof found !== 'string') return found;
    causes.push(`${name}: ${found}`);
  }
  if (causes.length === 0) {
    return { problem: `There is no ${only ?? 'OS'} sandbox on ${process.platform}. Use --container IMAGE instead.` };
  }
  const next = process.platform === 'linux' ? 'Install bubblewrap and allow it user namespaces, or use' : 'Use';
  return { problem: `No sandbox could start (${causes.join('; ')}). ${next} --container IMAGE.` };
}

/** Gives the cause if it does not work. */
async function tryBackEnd(name: BackEndName, folders: string[], workspace: string): Promise<BackEnd | string> {
  const find = (program: string) => findProgram(program, folders, workspace);
  const base = { name, path: folders.join(':'), privileged: name !== 'seatbelt' && mayMount() };
  if (name === 'seatbelt') {
    const program = '/usr/bin/sandbox-exec';
    return (await failureOf([program, '-p', '(version 1)(allow default)', '/usr/bin/true'])) ?? { ...base, program };
  }
  if (name === 'bubblewrap') {
    const program = find('bwrap');
    if (!program) return 'bwrap is not on PATH';
    // A trial is a tenth of the launch.
    if (SYSTEM_BUBBLEWRAP.includes(program) && plainlyAllowsNamespaces(base.privileged)) return { ...base, program };
    const namespaces = [...(base.privileged ? [] : ['--unshare-user']), '--unshare-pid', '--unshare-net'];
    const trial = [program, ...namespaces, '--as-pid-1', '--bind', '/', '/', '--proc', '/proc', '/bin/sh', '-c', ':'];
    return (await failureOf(trial)) ?? { ...base, program };
  }
  const missing = ['unshare', 'setpriv', 'mount'].find((program) => !find(program));
  if (missing) return `${missing}, from util-linux, is not on PATH`;
  const { launcherPath } = await import('@deepseek-ai/node-addon-landlock-run');
  const { landlockTrial } = await import('./landlock.ts');
  const backEnd = { ...base, program: launcherPath() };
  return (await failureOf(landlockTrial(backEnd), backEnd.path)) ?? backEnd;
}

function failureOf([program = '', ...args]: string[], PATH = ''): Promise<string | undefined> {
  return new Promise((resolve) => {
    const child = childProcess().spawn(program, args, { cwd: '/', env: { PATH }, stdio: ['ignore', 'ignore', 'pipe'] });
    let said = '';
    const finish = (failure?: string) => {
      clearTimeout(deadline);
      resolve(failure);
    };
    const deadline = setTimeout(() => {
      child.kill('SIGKILL');
      finish(`${program} did not answer`);
    }, PROBE_DEADLINE_MS);
    child.stderr.on('data', (chunk) => {
      said = (said + chunk).slice(0, 300);
    });
    child.on('error', (error) => finish(error.message));
    child.on('close', (code) => finish(code === 0 ? undefined : said.trim() || `${program} exited with ${code}`));
  });
}
