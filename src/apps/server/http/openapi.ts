// The OpenAPI document, from the routes and the schemas that the server itself works by.
import * as z from 'zod';
import { eventSchema } from '../../../agent/events/event-schema.ts';
import { VERSION } from '../../../core/version.ts';
import { REFUSALS } from '../refusal.ts';
import { shapeOf } from './input.ts';
import type { Route } from './route.ts';
import { health, problem, RUN_ID, report, run, runList, runRequest } from './schemas.ts';

const NAMED = {
  Run: run,
  RunList: runList,
  RunRequest: runRequest,
  Event: eventSchema,
  Report: report,
  Error: problem,
};

/** As input, objects stay open, so that a later release may add fields. */
function jsonSchema(schema: z.ZodType) {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: 'input' });
  return rest;
}

function contentOf(content: z.ZodType | string) {
  if (typeof content === 'string') return { [content]: {} };
  const name = Object.entries(NAMED).find(([, schema]) => schema === content)?.[0];
  return { 'application/json': { schema: name ? { $ref: `#/components/schemas/${name}` } : jsonSchema(content) } };
}

function responsesOf(answers: Route['answers']) {
  const described = Object.entries(answers).map(([status, [description, given]]) => {
    const content = Number(status) >= 400 ? problem : given;
    return [status, { description, content: content && contentOf(content) }];
  });
  return Object.fromEntries(described);
}

function parametersIn(place: string, schema: z.ZodType | undefined) {
  return Object.entries(shapeOf(schema)).map(([name, field]) => ({ name, in: place, schema: jsonSchema(field) }));
}

function operationOf({ name, method, path, summary, scopes, body, query, headers, answers }: Route) {
  const id = { name: 'id', in: 'path', required: true, schema: { type: 'string', pattern: RUN_ID.source } };
  const hasId = path.includes('{id}');
  const statuses: (keyof typeof REFUSALS | false | undefined)[] = [
    401,
    403,
    429,
    503,
    (body ?? query ?? headers) && 400,
  ];
  statuses.push((hasId || method === 'post') && 404, method === 'post' && 409, body && 413, body && 415);
  const refusals = statuses.flatMap((status) => (status ? [[status, [REFUSALS[status]]]] : []));
  return {
    operationId: name,
    summary,
    security: scopes.map((scope) => ({ token: [scope] })),
    parameters: [...(hasId ? [id] : []), ...parametersIn('query', query), ...parametersIn('header', headers)],
    requestBody: body && { required: true, content: contentOf(body) },
    responses: responsesOf({ ...Object.fromEntries(refusals), ...answers }),
  };
}

export function openApiOf(routes: Route[]) {
  const open = (operationId: string, summary: string, answers: Route['answers']) => ({
    get: { operationId, summary, security: [], responses: responsesOf(answers) },
  });
  const paths: Record<string, object> = {
    '/health': open('readHealth', 'Whether the service works.', { 200: ['It does.', health], 503: [REFUSALS[503]] }),
    '/openapi.json': open('readOpenApi', 'This document.', { 200: ['OpenAPI 3.1.', 'application/json'] }),
  };
  for (const route of routes) paths[route.path] = { ...paths[route.path], [route.method]: operationOf(route) };
  const reported = {
    summary: 'A run has ended, or waits for a person. It is signed as in Standard Webhooks.',
    requestBody: { content: contentOf(report) },
    responses: { '2XX': { description: 'After any other answer, it is sent again.' } },
  };
  return {
    openapi: '3.1.0',
    info: { title: 'Pawl', version: VERSION },
    paths,
    webhooks: { run: { post: reported } },
    components: {
      schemas: Object.fromEntries(Object.entries(NAMED).map(([name, schema]) => [name, jsonSchema(schema)])),
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
    },
  };
}
