// Real package managers in the sandbox, against registries that these tests serve. Each finds `old` in the user's
// cache with the network off, is refused `fresh`, gets it with one grant, has it in a trial too, and
// leaves the user's cache as it was.
import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { removeFolder } from '../../src/environments/folders.ts';
import type { BackEnd } from '../../src/environments/sandbox/back-ends/find-back-end.ts';
import { onEachBackEnd, run, serve, withoutOverlays } from '../environments/sandbox/support.ts';
import { sandboxTrials } from '../supervisor/trial-support.ts';
import { IS_BRIEF } from '../support/brief.ts';
import { type Files, project, writeFiles } from '../support/project.ts';

/** An address kept for documentation. Tools reach it only through the test's own proxy, which answers for it. */
const HOST = '192.0.2.1';
const REGISTRY = `http://${HOST}`;
const MANAGERS = { RUSTUP_HOME: join(userInfo().homedir, '.rustup'), PYENV_ROOT: join(userInfo().homedir, '.pyenv') };

interface Toolchain {
  program: string;
  home: Files;
  env(home: string): Record<string, string>;
  /** The registry's files for one package. */
  publish(name: string): Files;
  /** A script that installs the package in the current folder, and uses it. */
  use(name: string, offline: boolean): string;
}

function archive(command: string, files: Files): Buffer {
  return execFileSync('bash', ['-c', command], { cwd: project(files).dir });
}
const tarOf = (files: Files) => archive('tar cz *', files);
const zipOf = (files: Files) => archive('jar cMf ../out.zip $(find * -type f) && cat ../out.zip', files);
const hash = (kind: string, bytes: Uint8Array | string) => createHash(kind).update(bytes).digest('hex');
const pom = (body: string) => `<project><modelVersion>4.0.0</modelVersion>${body}<packaging>pom</packaging></project>`;
const coordinates = (name: string) => `<groupId>test</groupId><artifactId>${name}</artifactId><version>1</version>`;

const TOOLCHAINS: Toolchain[] = [
  {
    program: 'npm',
    home: {
      '.npmrc': `registry=${REGISTRY}/\n//other.example/:_authToken=SECRET\naudit=false\nupdate-notifier=false\n`,
    },
    env: () => ({}),
    publish(name) {
      const manifest = { name, version: '1.0.0' };
      const tarball = tarOf({ 'package/package.json': JSON.stringify(manifest), 'package/index.js': '' });
      const dist = { tarball: `${REGISTRY}/${name}.tgz`, shasum: hash('sha1', tarball) };
      const document = { name, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': { ...manifest, dist } } };
      return { [name]: JSON.stringify(document), [`${name}.tgz`]: tarball };
    },
    use: (name) => `echo '{"scripts":{"test":"node -r ${name} -e 0"}}' > package.json; npm install ${name}; npm test`,
  },
  {
    program: 'pytest',
    home: {},
    env: () => ({
      PIP_INDEX_URL: REGISTRY,
      PIP_TRUSTED_HOST: HOST,
      PIP_RETRIES: '0',
      PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1',
    }),
    publish: (name) => ({
      [`${name}/`]: `<a href="/${name}-1-py3-none-any.whl">${name}</a>`,
      [`${name}-1-py3-none-any.whl`]: zipOf({
        [`${name}.py`]: '',
        [`${name}-1.dist-info/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1\n`,
        [`${name}-1.dist-info/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
        [`${name}-1.dist-info/RECORD`]: '',
      }),
    }),
    // pip asks an index every time, so offline it takes the wheel's address, which its cache answers.
    use: (name, offline) => `pip install -t lib ${offline ? `${REGISTRY}/${name}-1-py3-none-any.whl` : name}
      echo 'def test_it(tmp_path): import ${name}' > test_it.py; PYTHONPATH=lib pytest -q`,
  },
  {
    program: 'cargo',
    home: {
      '.cargo/config.toml': `source.crates-io.replace-with = "own"\nsource.own.registry = "sparse+${REGISTRY}/"\nnet.retry = 0\n`,
      '.cargo/credentials.toml': '[registry]\ntoken = "SECRET"\n',
    },
    env: () => ({}),
    publish(name) {
      const crate = tarOf({
        [`${name}-1.0.0/Cargo.toml`]: `[package]\nname = "${name}"\nversion = "1.0.0"\n`,
        [`${name}-1.0.0/src/lib.rs`]: '',
      });
      const entry = { name, vers: '1.0.0', deps: [], features: {}, cksum: hash('sha256', crate) };
      return {
        'config.json': JSON.stringify({ dl: `${REGISTRY}/{crate}.crate` }),
        [`${name.length === 3 ? '3/o' : 'fr/es'}/${name}`]: JSON.stringify(entry),
        [`${name}.crate`]: crate,
      };
    },
    use: (name, offline) => `mkdir src; echo 'extern crate ${name}; fn main() {}' > src/main.rs
      printf '[package]\\nname = "app"\\nversion = "1.0.0"\\n[dependencies]\\n${name} = "1"' > Cargo.toml
      cargo run ${offline ? '--offline' : ''}`,
  },
  {
    program: 'go',
    home: { '.netrc': 'machine other.example login me password SECRET\n' },
    env: () => ({ GOPROXY: REGISTRY, GOSUMDB: 'off', GOTOOLCHAIN: 'local' }),
    publish(name) {
      const [path, mod] = [`a.example/${name}`, `module a.example/${name}\n`];
      return {
        [`${path}/@v/v1.0.0.info`]: '{"Version":"v1.0.0"}',
        [`${path}/@v/v1.0.0.mod`]: mod,
        [`${path}/@v/v1.0.0.zip`]: zipOf({ [`${path}@v1.0.0/go.mod`]: mod, [`${path}@v1.0.0/a.go`]: 'package a' }),
      };
    },
    use: (name) => `printf 'module app\\ngo 1.20\\nrequire a.example/${name} v1.0.0\\n' > go.mod
      echo 'package app; import _ "a.example/${name}"' > app.go; go build -mod=mod`,
  },
  {
    program: 'mvn',
    home: {
      '.m2/settings.xml': `<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>${REGISTRY}</url></mirror></mirrors>
        <servers><server><id>other</id><password>SECRET</password></server></servers></settings>`,
    },
    env: (home) => ({ MAVEN_OPTS: `-Duser.home=${home} -XX:TieredStopAtLevel=1` }),
    publish(name) {
      const [path, text] = [`test/${name}/1/${name}-1.pom`, pom(coordinates(name))];
      return { [path]: text, [`${path}.sha1`]: hash('sha1', text) };
    },
    use: (
      name,
    ) => `echo '${pom(`<parent>${coordinates(name)}<relativePath/></parent><artifactId>app</artifactId>`)}' > pom.xml
      mvn -B -q validate`,
  },
];

async function exercise(toolchain: Toolchain, backEnd: BackEnd, overlays: boolean): Promise<void> {
  const files = { ...toolchain.publish('old'), ...toolchain.publish('fresh') };
  const registry = await serve(({ url = '' }, reply) => {
    const path = new URL(url, REGISTRY).pathname.slice(1);
    const headers = {
      'cache-control': 'max-age=3600',
      'content-type': path.endsWith('/') ? 'text/html' : 'application/octet-stream',
    };
    reply.writeHead(files[path] ? 200 : 404, headers).end(files[path]);
  });
  const place = project();
  writeFiles(place.home, toolchain.home);
  const own = toolchain.env(place.home);
  const proxy = `http://127.0.0.1:${registry.port}`;
  const env = { ...place.env, ...MANAGERS, ...own, http_proxy: proxy, https_proxy: proxy };
  const script = (name: string, offline: boolean) => `set -e; cd "$(mktemp -dp .)"; ${toolchain.use(name, offline)}`;

  const java = `${own.MAVEN_OPTS} -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=${registry.port} -Daether.connector.http.useSystemProperties=true`;
  const outside = { ...env, MAVEN_OPTS: java, PIP_DISABLE_PIP_VERSION_CHECK: '1' };
  await promisify(execFile)('bash', ['-c', script('old', false)], { cwd: place.dir, env: outside });
  // Go counts its own runs under .config, from a process that outlives the command.
  const usersFiles = () =>
    place.sh('cd; find . \\( -path ./pawl -o -path ./.config \\) -prune -o -type f -printf "%p %s %T@\\n" | sort');
  const before = usersFiles();

  const { real: environment, open } = sandboxTrials(overlays ? backEnd : withoutOverlays(backEnd, place), place, {
    env,
  });
  const sh = (text: string) => run(environment, text);
  const shWith = (access: string[], text: string) => run(environment.confinement?.widen(access) ?? environment, text);
  const passes = ({ code, denials, output }: Awaited<ReturnType<typeof sh>>) =>
    expect([code, denials], output).toEqual([0, []]);
  try {
    passes(await sh(script('old', true)));
    const refused = await sh(script('fresh', false));
    expect([refused.code === 0, refused.denials], refused.output).toEqual([false, [`net:${HOST}`]]);
    passes(await shWith(refused.denials ?? [], script('fresh', false)));
    // A trial takes over the caches in the same way for every tool, so one is enough for the other kinds.
    if ((backEnd.name === 'bubblewrap' && overlays) || toolchain.program === 'cargo') {
      const trial = await open([]);
      passes(await run(trial, script('fresh', true)));
      await trial.close();
    }
    passes(await sh(script('fresh', true)));
    expect((await sh('grep -rs SECRET ~')).output).toBe('');
    expect(usersFiles()).toBe(before);
  } finally {
    await environment.close();
    removeFolder(place.base);
  }
}

const has = (program: string) => spawnSync('sh', ['-c', 'command -v "$0" && command -v jar', program]).status === 0;

onEachBackEnd((backEnd) => {
  // Copied caches work the same way on both back ends.
  for (const overlays of backEnd.name === 'bubblewrap' ? [true, false] : [true]) {
    for (const toolchain of TOOLCHAINS) {
      const isUsual = backEnd.name === 'bubblewrap' && overlays;
      if (IS_BRIEF && !isUsual && ['pytest', 'mvn'].includes(toolchain.program)) continue;
      const required = process.env.PAWL_TEST_REQUIRE_SANDBOX === '1';
      const title = `${toolchain.program} works ${overlays ? 'over' : 'beside'} the user's cache`;
      it.runIf(required || has(toolchain.program))(title, () => exercise(toolchain, backEnd, overlays));
    }
  }
});
