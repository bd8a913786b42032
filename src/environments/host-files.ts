// Looks at the user's files, where anything may be missing or unreadable and neither is a fault.

import {
  type Dirent,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  type Stats,
  statSync,
} from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { attempt } from '../core/errors.ts';
import { realPathOf } from './real-path.ts';

const MOST_LINKS = 40;
const LARGEST_TEXT = 1024 * 1024;

export const statOf = (path: string): Stats | undefined => attempt(() => statSync(path, { throwIfNoEntry: false }));
export const resolved = (path: string): string => attempt(() => realPathOf(path)) ?? path;
export const linkTarget = (path: string) => attempt(() => readlinkSync(path));
export const entriesOf = (path: string): Dirent[] => attempt(() => readdirSync(path, { withFileTypes: true })) ?? [];

/** A new file may get an old one's number, but not its time of birth. Undefined where nothing is there. */
export function identityOf(path: string): string | undefined {
  const stats = statOf(path);
  return stats && `${stats.ino}:${stats.birthtimeMs}`;
}

/** Empty unless it is a small, regular file: a command may have left a pipe under that name. */
export function textOf(path: string): string {
  const stats = statOf(path);
  return (stats?.isFile() && stats.size <= LARGEST_TEXT && attempt(() => readFileSync(path, 'utf8'))) || '';
}

/** The links that are followed on the way to a path, each by its own real place. */
export function linksOn(path: string): string[] {
  const links: string[] = [];
  const ahead = path.split('/');
  let reached = '/';
  while (ahead.length > 0 && links.length < MOST_LINKS) {
    const next = join(reached, ahead.shift() ?? '');
    const target = attempt(() => lstatSync(next, { throwIfNoEntry: false }))?.isSymbolicLink() && linkTarget(next);
    if (!target) {
      reached = next;
      continue;
    }
    links.push(next);
    ahead.unshift(...target.split('/'));
    if (target.startsWith('/')) reached = '/';
  }
  return links;
}

/** Safer than deleting: nothing is lost, and no link is followed that a command swaps in meanwhile. */
export const moveAside = (path: string) => renameSync(path, `${path}.moved-${Math.random().toString(36).slice(2, 8)}`);

/** The home folder that ssh and Java use, whatever HOME says. */
export const accountHome = () => attempt(() => resolved(userInfo().homedir));
