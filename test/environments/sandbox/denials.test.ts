import { mkdtempSync, rmSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { project, writeFiles } from '../../support/project.ts';
import { onEachBackEnd, sandboxed } from './support.ts';

onEachBackEnd((backEnd) => {
  it('names the path, however a program words the fault', async () => {
    const place = project({ a: 'a' });
    writeFiles(place.home, { 'my notes/old': 'old' });
    const folder = `${place.home}/my notes`;
    const { sh } = sandboxed(backEnd, place);
    const cases = {
      'echo > "$1/new"': `${folder}/new`,
      'sh -c \'echo > "$0/new"\' "$1"': `${folder}/new`,
      'cp a "$1"': `${folder}/a`,
      'LANG=C mkdir -p "$1/x/y"': `${folder}/x`,
      'rm "$1/old"': `${folder}/old`,
      'cd ~ && touch new': `${place.home}/new`,
      'node -e \'fs.copyFileSync("a", process.argv[1])\' "$1/new"': `${folder}/new`,
      'sed -i s/old/new/ "$1/old"': folder,
      'echo "OSError: [Errno 30] Read-only file system: \'$1/new\'"': `${folder}/new`,
      'echo "go: open $HOME/new: read-only file system"': `${place.home}/new`,
      'echo "java.io.FileNotFoundException: $HOME/new (Read-only file system)"': `${place.home}/new`,
    };
    for (const [script, path] of Object.entries(cases)) {
      expect((await sh(script, folder)).denials, script).toEqual([`write:${path}`]);
    }
  });

  it("offers a file in the host's /tmp, which it does not otherwise see", async () => {
    const folder = mkdtempSync('/tmp/pawl-test-');
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFiles(folder, { log: 'a log' });
    const { sh, shWith } = sandboxed(backEnd, project());
    const { denials = [] } = await sh('cat "$1/log"', folder);
    expect(denials).toEqual([`read:${folder}/log`]);
    expect((await shWith(denials, 'cat "$1/log"', folder)).output).toBe('a log');
  });

  it('does not take ordinary faults for denials', async () => {
    const { sh } = sandboxed(backEnd, project({ plain: '' }));
    const script = `cat none /tmp/none /etc/none ~/.ssh/none; ./plain; no-such-program; touch /proc/none ~/pawl/none
      echo "if (error.code === 'EROFS') retry('/usr/bin/env')"; echo "getaddrinfo ENOTFOUND a.invalid"; git status`;
    expect((await sh(script)).denials).toEqual([]);
  });
});
