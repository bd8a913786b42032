import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, it } from 'vitest';
import { project } from '../../support/project.ts';
import { onEachBackEnd, sandboxed, serve } from './support.ts';

/** Leaves a server running, and prints its port. */
const SERVER = `read port < <(node -e 'const server = http.createServer((_, reply) => reply.end("from inside"))
  .listen(0, "127.0.0.1", () => console.log(server.address().port))' 2>&1); echo -n $port`;
const GET = 'curl -sS "http://127.0.0.1:$1/"';
/** Loopback is otherwise exempt from the proxy. */
const PROXIED = 'curl -sS --noproxy ""';

const pageAt = (port: string) =>
  fetch(`http://127.0.0.1:${port}/`).then(
    (reply) => reply.text(),
    () => 'closed',
  );

onEachBackEnd((backEnd) => {
  it("shares a loopback among a run's commands, wider ones too, and with the user's browser", async () => {
    const place = project();
    const { sh, shWith } = sandboxed(backEnd, place);
    const wider = [`write:${place.home}`];
    const first = await sh(SERVER);
    expect((await sh(GET, first.output)).output).toBe('from inside');
    expect((await shWith(wider, GET, first.output)).output).toBe('from inside');
    const second = await shWith(wider, SERVER);
    expect((await sh(GET, second.output)).output).toBe('from inside');

    await expect.poll(() => pageAt(first.output), { timeout: 20_000 }).toBe('from inside');
    await first.command.stop();
    await expect.poll(() => pageAt(first.output), { timeout: 20_000 }).toBe('closed');
  });

  it("reaches a port on the host's loopback for the one command that is granted it", async () => {
    const [{ port }, other] = [await serve(), await serve()];
    const { sh, shWith } = sandboxed(backEnd, project());
    const { code, denials = [] } = await sh(GET, `${port}`);
    expect([code, denials]).toEqual([7, [`net:localhost:${port}`]]);
    expect((await shWith(denials, GET, `${port}`)).output).toBe('from the host');
    expect((await shWith(denials, GET, `${other.port}`)).code).toBe(7);
    expect((await sh(GET, `${port}`)).code).toBe(7);

    await once(other.server.close(), 'close');
    expect(await sh(GET, `${other.port}`)).toMatchObject({ code: 7, denials: [] });
  });

  it('lets a listed host through the proxy, as plain HTTP or as a tunnel', async () => {
    const { port } = await serve((request, reply) => request.pipe(reply));
    const other = await serve();
    const { sh } = sandboxed(backEnd, project(), { network: [`127.0.0.1:${port}`, '*'] });
    for (const style of ['', '--proxytunnel']) {
      const echo = `head -c 3000000 /dev/zero | ${PROXIED} ${style} --data-binary @- http://localhost:$1/ | wc -c`;
      expect(await sh(echo, `${port}`)).toMatchObject({ output: '3000000\n', denials: [] });
      const refused = await sh(`${PROXIED} ${style} http://0x7f.1:$1/`, `${other.port}`);
      expect(refused.output).not.toContain('from the host');
      expect(refused.denials).toEqual([`net:localhost:${other.port}`]);
    }
  });

  it("names what it refused, and sends what is granted through the user's own proxy", async () => {
    const origin = await serve();
    const seen: string[] = [];
    const upstream = await serve((request, reply) => reply.end(`upstream got ${request.url}`));
    upstream.server.on('connect', (request, socket) => {
      seen.push(`${request.url} ${request.headers['proxy-authorization']}`);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(connect(origin.port, '127.0.0.1').on('error', () => {})).pipe(socket.on('error', () => {}));
    });
    const place = project();
    const proxy = `http://me:pass@127.0.0.1:${upstream.port}`;
    const env = { ...place.env, HTTPS_PROXY: proxy, HTTP_PROXY: proxy };
    const { sh, shWith } = sandboxed(backEnd, place, { env, deny: ['net:192.0.2.9'] });
    // Addresses kept for documentation. They go no further than the upstream proxy above, and need no look-up.
    const both = 'curl -sS http://192.0.2.1/a; curl -sS --proxytunnel http://192.0.2.1/b';

    expect(await sh(both)).toMatchObject({
      output: expect.stringContaining('net:192.0.2.1'),
      denials: ['net:192.0.2.1'],
    });
    const job = await shWith(['net:192.0.2.1'], `${both}; sleep 600 &`);
    expect(job).toMatchObject({ output: 'upstream got http://192.0.2.1/afrom the host', denials: [] });
    expect(seen).toEqual([`192.0.2.1:80 Basic ${btoa('me:pass')}`]);
    expect((await sh(both)).denials).toEqual(['net:192.0.2.1']);
    expect(await shWith(['net:*'], 'curl -sS http://192.0.2.9/')).toMatchObject({
      output: expect.stringContaining('deny'),
      denials: [],
    });
    expect((await sh('env')).output).not.toContain('me:pass');
  });

  it("uses the host's network when it is on, but for what the user denies", async () => {
    const [{ port }, denied] = [await serve(), await serve()];
    const open = sandboxed(backEnd, project(), { network: 'on' });
    expect((await open.sh(`${GET}; echo "$http_proxy"`, `${port}`)).output).toBe('from the host\n');
    const { sh } = sandboxed(backEnd, project(), { network: 'on', deny: [`net:localhost:${denied.port}`] });
    expect((await sh(GET, `${port}`)).output).toBe('from the host');
    expect(await sh(GET, `${denied.port}`)).toMatchObject({ code: 7, denials: [] });
  });
});
