import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, inNewPlace } from '../common/place.mjs';

export const megabytesIn = (folder) => Number.parseInt(execFileSync('du', ['-sk', folder]), 10) / 1024;

/** Packs Pawl and installs it in an empty project, with the user's own npm settings. */
export const installedMegabytes = () =>
  inNewPlace(({ cwd, tmp }) => {
    const npm = (folder, ...args) => execFileSync('npm', [...args, '--loglevel=error'], { cwd: folder });
    npm(CHECKOUT, 'pack', '--ignore-scripts', '--pack-destination', tmp);
    writeFileSync(join(cwd, 'package.json'), '{"private":true}');
    const tarball = readdirSync(tmp).find((name) => name.endsWith('.tgz'));
    npm(cwd, 'install', '--prefix', cwd, '--no-audit', '--no-fund', join(tmp, tarball));
    return megabytesIn(cwd);
  });
