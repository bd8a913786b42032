import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { project, writeFiles } from '../../support/project.ts';
import { onEachBackEnd, sandboxed, serve, withoutOverlays } from './support.ts';

onEachBackEnd((backEnd) => {
  const CACHE = 'cache=$(printenv npm_config_cache || echo ~/.npm)/_cacache; : npm';

  function cached() {
    const place = project();
    writeFiles(place.home, { '.npm/_cacache/old': 'old\n' });
    return place;
  }

  it("reads the user's cache and adds to a private one, which later runs keep and concurrent ones do not share", async () => {
    const place = cached();
    const [first, second] = [sandboxed(backEnd, place), sandboxed(backEnd, place)];
    expect(await first.sh(`${CACHE}; echo first >> $cache/old; cat $cache/old`)).toMatchObject({
      output: 'old\nfirst\n',
    });
    expect(await second.sh(`${CACHE}; touch $cache/new; cat $cache/old`)).toMatchObject({ code: 0, output: 'old\n' });
    await first.environment.close();
    expect((await sandboxed(backEnd, place).sh(`${CACHE}; cat $cache/old`)).output).toBe('old\nfirst\n');
    expect(place.sh('cat ~/.npm/_cacache/*')).toBe('old\n');
  });

  it('gives a tool a cache where the user has none', async () => {
    const place = project();
    const { sh } = sandboxed(backEnd, place);
    expect((await sh('mkdir -p "$XDG_CACHE_HOME/tool" "$CARGO_HOME/registry"')).code).toBe(0);
    expect(readdirSync(place.home).sort()).toEqual(['.gitconfig', 'pawl']);
  });

  it('sees what a command with wider access has downloaded', async () => {
    const [place, { port }] = [cached(), await serve()];
    const { sh, shWith } = sandboxed(backEnd, place);
    expect((await sh(`${CACHE}; cat $cache/new`)).code).toBe(1);
    const download = `${CACHE}; curl -so $cache/new http://localhost:${port}/`;
    await (await shWith([`write:${place.base}/out`, `net:localhost:${port}`], download)).command.ended;
    expect((await sh(`${CACHE}; cat $cache/new`)).output).toBe('from the host');
  });

  it.runIf(backEnd.name === 'bubblewrap' && process.env.PAWL_TEST_REQUIRE_SANDBOX === '1')(
    'has overlays with a bubblewrap that cannot mount them itself',
    async () => {
      const place = cached();
      const older = { ...withoutOverlays(backEnd, place), path: backEnd.path };
      const script = `${CACHE}; echo new >> $cache/old; cat $cache/old`;
      expect((await sandboxed(older, place).sh(script)).output).toBe('old\nnew\n');
      expect(place.sh('cat ~/.npm/_cacache/old ~/pawl/caches/0/npm/_cacache/old')).toBe('old\nold\nnew\n');
    },
  );

  it('copies the cache where there are no overlays', async () => {
    const place = cached();
    const { sh } = sandboxed(withoutOverlays(backEnd, place), place);
    const { output } = await sh(`${CACHE}; echo new >> $cache/old; cat $cache/old; echo $cache`);
    expect(output).toBe(`old\nnew\n${place.pawlHome}/caches/0/own/npm/_cacache\n`);
    expect(place.sh('cat ~/.npm/_cacache/*')).toBe('old\n');
  });
});
