import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { attempt } from '../../core/errors.ts';
import { escapeRegExp } from '../../core/format.ts';
import type { Rule } from '../../core/rules.ts';

/** The rules that need walls of their own, in one order. */
export const fileGrants = (access: readonly Rule[]) =>
  [...new Set(access.filter((rule) => /^(read|write):/.test(rule)))].sort();

/** A mount needs its path to exist, and a rule does not say whether it means a file or a folder. */
export function createGranted(path: string, command: string): void {
  // Anything in a socket's place would keep its server from starting.
  if (/\.sock(et)?$|\/\.s\.PGSQL|^(\/var)?\/run\//.test(path)) return;
  const name = escapeRegExp(basename(path));
  const usedAs = (pattern: string) => new RegExp(pattern).test(command);
  const isFolder = path.endsWith('/') || usedAs(`/${name}["']?/|mkdir [^;&|\\n]*${name}`);
  const isFile = /.\.[a-z]\w{0,6}$/i.test(basename(path)) || usedAs(`(>|\\btouch |\\btee )[^;&|\\n]*${name}`);
  attempt(() => {
    mkdirSync(isFile && !isFolder ? dirname(path) : path, { recursive: true });
    if (isFile && !isFolder) writeFileSync(path, '', { flag: 'wx' });
  });
}
