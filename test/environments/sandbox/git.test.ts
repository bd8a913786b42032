import { existsSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { project } from '../../support/project.ts';
import { onEachBackEnd, sandboxed } from './support.ts';

const ORDINARY_WORK = `set -e; echo 1 > new; git add new; git commit -qm One; echo 2 > new; git stash -q
  git checkout -qb topic; git stash pop -q; git commit -qam Two; git status --porcelain --ignored`;

onEachBackEnd((backEnd) => {
  it('commits, stashes and checks out, and puts nothing in the status', async () => {
    const place = project({ 'a.txt': 'a' }, { git: true });
    place.sh('rm -r .git/hooks; git config core.hooksPath tools/hooks');
    const { sh } = sandboxed(backEnd, place, { pawlFolders: [place.pawlHome, place.at('.state')] });
    expect(await sh(ORDINARY_WORK)).toMatchObject({ code: 0, output: '', denials: [] });
    expect(place.sh('git status --porcelain --ignored; git log -1 --format=%s')).toBe('Two\n');
  });

  it('runs a hook, whose failure stops the commit', async () => {
    const place = project({}, { git: true });
    place.sh(`printf '#!/bin/sh\\necho lint failed; exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`);
    const { sh } = sandboxed(backEnd, place);
    expect(await sh('git commit --allow-empty -m Try')).toMatchObject({
      code: 1,
      output: 'lint failed\n',
      denials: [],
    });
  });

  it('keeps hooks and settings read-only, by every way round', async () => {
    const place = project({ 'shared.config': '', 'vendor/lib/a': 'a' }, { git: true });
    place.sh(`rm -r .git/hooks; git init -q vendor/lib; git config core.hooksPath tools/hooks
      git config extensions.worktreeConfig true; git config include.path ../shared.config`);
    const { sh, shWith, environment, confinement } = sandboxed(backEnd, place);
    const files = ['.git/config', '.git/config.worktree', '.git/hooks/pre-commit', 'tools/hooks/pre-commit'];
    for (const file of [...files, 'shared.config', 'vendor/lib/.git/hooks/pre-commit']) {
      expect(await sh('echo planted >> "$1"', file), file).toMatchObject({ code: 1, denials: ['unsandboxed'] });
      expect(confinement.accessTo(place.at(file))).toBe('protected');
      await expect(environment.writeFile(place.at(file), Buffer.from('planted'))).rejects.toThrow();
    }
    expect((await sh('git config core.pager planted')).denials).toEqual(['unsandboxed']);
    for (const move of [
      'mv .git old',
      'mv .git/hooks .git/old',
      'mv tools old',
      'rm .git/config',
      'ln .git/config old',
    ]) {
      expect((await sh(move)).code, move).not.toBe(0);
    }
    expect((await sh('echo ../planted > .git/commondir')).denials).toEqual(['unsandboxed']);
    expect(existsSync(place.at('.git/commondir'))).toBe(false);
    expect((await shWith([`write:${place.at('.git/hooks')}`], 'touch .git/hooks/pre-commit')).code).toBe(1);

    // This replaces the file, which takes its mount away.
    place.sh('git config user.name Other');
    expect((await sh('echo planted >> .git/config')).code).toBe(1);
    expect(place.sh('grep -rl planted . || true')).toBe('');
  });

  it('puts back a link to the hooks that a command replaced', async () => {
    const place = project({ 'hooks/pre-commit': '' }, { git: true });
    place.sh('rm -r .git/hooks; ln -s ../hooks .git/hooks');
    const { sh } = sandboxed(backEnd, place);
    expect((await sh('echo planted > hooks/pre-commit')).code).toBe(1);
    expect((await sh('ln -sfn /tmp .git/hooks')).denials).toEqual(['unsandboxed']);
    expect(readlinkSync(place.at('.git/hooks'))).toBe('../hooks');
  });

  it('works in a linked worktree', async () => {
    const place = project({ a: 'a' }, { git: true });
    place.sh('git worktree add -q ../linked');
    const { sh } = sandboxed(backEnd, place, { root: join(place.base, 'linked') });
    expect(await sh(ORDINARY_WORK)).toMatchObject({ code: 0, output: '' });
    for (const file of [
      '.git',
      '../work/.git/config',
      '../work/.git/hooks/x',
      '../work/.git/worktrees/linked/commondir',
      '../work/a',
    ]) {
      expect((await sh('echo planted >> "$1"', file)).code, file).toBe(1);
    }
  });

  it('works in a subfolder of the repository, and in a submodule', async () => {
    const place = project({ 'app/a': 'a', top: 'top' }, { git: true });
    place.sh(`git init -q ../lib; git -C ../lib commit -q --allow-empty -m Lib
      git -c protocol.file.allow=always submodule -q add "$PWD/../lib" app/lib; git commit -qm Submodule`);
    const { sh } = sandboxed(backEnd, place, { root: place.at('app') });
    expect(await sh(ORDINARY_WORK)).toMatchObject({ code: 0, output: '' });
    expect(await sh(`cd lib; ${ORDINARY_WORK}`)).toMatchObject({ code: 0, output: '' });
    for (const file of ['lib/.git', '../.git/modules/app/lib/config', '../.git/modules/app/lib/hooks/x', '../top']) {
      expect((await sh('echo planted >> "$1"', file)).code, file).toBe(1);
    }
    const inner = sandboxed(backEnd, place, { root: place.at('app/lib') });
    expect((await inner.sh('git commit -q --allow-empty -m Three')).code).toBe(0);
  });

  it("does not open a stranger's repository to a .git file that points at it", async () => {
    const place = project();
    place.sh('git init -q ../other; echo "gitdir: ../other/.git" > .git');
    expect((await sandboxed(backEnd, place).sh('touch ../other/.git/x')).code).toBe(1);
  });
});
