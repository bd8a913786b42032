// A mount needs a file or a folder to sit on. Guarded paths that are missing, or are links, are watched instead.

import { type FSWatcher, lstatSync, symlinkSync, unlinkSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import { attempt } from '../../core/errors.ts';
import { linkTarget, moveAside, resolved } from '../host-files.ts';

export type PathWatch = ReturnType<typeof watchPaths>;

export function watchPaths() {
  /** For each path, the link that it must be, or undefined where there must be nothing. */
  const expected = new Map<string, string | undefined>();
  const watchers: FSWatcher[] = [];
  let repairs = 0;

  function repair(): void {
    for (const [path, target] of expected) {
      attempt(() => {
        const found = lstatSync(path, { throwIfNoEntry: false });
        if ((target ? linkTarget(path) === target : !found) || resolved(dirname(path)) !== dirname(path)) return;
        repairs++;
        // A file in a link's place may be the user's own, saved there by an editor.
        if (found?.isSymbolicLink() || (found?.isFile() && !target)) unlinkSync(path);
        else if (found) moveAside(path);
        if (target) symlinkSync(target, path);
      });
    }
  }

  function keep(path: string): void {
    if (expected.has(path)) return;
    expected.set(path, linkTarget(path));
    // Without a watcher, as when the system has none left, the repair after each command remains.
    attempt(() => watchers.push(watch(dirname(path), { persistent: false }, repair).on('error', () => {})));
  }

  function close(): void {
    for (const watcher of watchers.splice(0)) watcher.close();
    repair();
  }

  return { keep, repair, close, repairs: () => repairs };
}
