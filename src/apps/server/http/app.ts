// Serves the routes. A request passes the token, the rate, the scope and the schema, in that order.
import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { messageOf, PawlError } from '../../../core/errors.ts';
import type { RunHeader } from '../../../core/store.ts';
import type { Scope, Token } from '../../common/service/registry.ts';
import { Refusal } from '../refusal.ts';
import { mayUse } from '../tokens.ts';
import { createAdmission } from './admission.ts';
import { commandRoutes } from './command-run.ts';
import { streamEvents } from './event-stream.ts';
import { inputOf } from './input.ts';
import { readMetrics } from './metrics.ts';
import { openApiOf } from './openapi.ts';
import { readRoutes } from './read-runs.ts';
import type { Route, Service } from './route.ts';
import { startRun } from './start-run.ts';

export type MakeViewer = (mayRead: (request: Request, header: RunHeader) => Promise<boolean>) => Pick<Hono, 'fetch'>;

type Env = { Bindings: HttpBindings; Variables: { route?: string } };

export const ROUTES: Route[] = [startRun, ...readRoutes, streamEvents, ...commandRoutes, readMetrics];

export function createApp(service: Service, makeViewer: MakeViewer): Hono<Env> {
  const { backend, config, metrics, log } = service;
  const { admit, isGood } = createAdmission(backend.registry, config.requestsPerMinute);

  async function tokenWith(scopes: Scope[], { req, env }: Context<Env>): Promise<Token> {
    const token = await admit(req.raw, env.incoming.socket.remoteAddress ?? '');
    if (scopes.some((scope) => token.scopes.includes(scope))) return token;
    throw new Refusal(403, 'missing_scope', `This needs a token with the ${scopes.join(' or ')} scope.`);
  }

  const app = new Hono<Env>();
  const methods = new Map<string, string[]>();
  function add(name: string, method: Route['method'], path: string, answer: (context: Context<Env>) => unknown): void {
    methods.set(path, [...(methods.get(path) ?? []), method.toUpperCase()]);
    app[method](path, async (context) => {
      context.set('route', name);
      return (await answer(context)) as Response;
    });
  }
  app.use(async (context, next) => {
    const startMs = performance.now();
    await next();
    const { headers, status } = context.res;
    headers.set('cache-control', 'no-store');
    headers.set('x-content-type-options', 'nosniff');
    metrics.observe(context.get('route') ?? 'none', status, (performance.now() - startMs) / 1000);
  });

  for (const route of ROUTES) {
    add(route.name, route.method, route.path.replace('{id}', ':id'), async (context) => {
      const { req, env } = context;
      const closed = new Promise<void>((resolve) => env.outgoing.once('close', resolve));
      const token = await tokenWith(route.scopes, context);
      const call = { service, token, closed, id: req.param('id') ?? '', isTokenStillGood: () => isGood(req.raw) };
      return route.handle({ ...call, ...(await inputOf(route, env.incoming, req.url)) });
    });
  }

  const document = JSON.stringify(openApiOf(ROUTES));
  add('readOpenApi', 'get', '/openapi.json', () => new Response(document, { headers: JSON_TYPE }));
  add('readHealth', 'get', '/health', async () => {
    await backend.registry.get('due', 'health');
    return Response.json({ status: 'ok' });
  });

  const readers = new WeakMap<Request, Token>();
  const viewer = makeViewer(async (request, { id }) => {
    const [token, task] = [readers.get(request), await backend.registry.get('tasks', id)];
    return token !== undefined && task !== undefined && mayUse(token, task.repository.name);
  });
  // The page holds no data, and asks for the token itself.
  add('viewer', 'get', '/', ({ req }) => viewer.fetch(req.raw));
  add('viewer', 'get', '/api/*', async (context) => {
    readers.set(context.req.raw, await tokenWith(['read'], context));
    return viewer.fetch(context.req.raw);
  });

  for (const [path, known] of methods) {
    const allow = known.join(', ');
    app.all(path, () => refuse(new Refusal(405, 'wrong_method', `This path takes only ${allow}.`, { allow })));
  }
  app.notFound(() => refuse(new Refusal(404, 'no_such_route', 'There is no such path. See: /openapi.json')));
  app.onError((error, context) => {
    if (error instanceof Refusal) return refuse(error);
    // The cause may name the server's paths and addresses, so only the log has it.
    log(
      `${context.get('route')} failed: ${error instanceof PawlError ? error.message : (error.stack ?? messageOf(error))}`,
    );
    const message = "The service cannot do that now. Try again; the server's log has the cause.";
    return refuse(new Refusal(503, 'unavailable', message, { 'retry-after': '5' }));
  });
  return app;
}

const JSON_TYPE = { 'content-type': 'application/json' };

const refuse = ({ status, code, message, headers }: Refusal) =>
  Response.json({ error: { code, message } }, { status, headers });
