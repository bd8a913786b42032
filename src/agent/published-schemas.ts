import * as z from 'zod';
import { BUILT_IN } from '../tools/built-in.ts';
import { createSeenFiles } from '../tools/files/seen-files.ts';
import { createJobs } from '../tools/shell/jobs.ts';
import { eventSchema } from './events/event-schema.ts';
import { POLICY_FIELDS } from './settings/policy.ts';
import { FIELDS, type Field } from './settings/schema.ts';
import { DEFAULTS } from './settings/settings.ts';

/** The files that `npm run build -- --schemas` writes, by their paths. */
export async function publishedSchemas() {
  const fileOf = (all: Record<string, Field>, defaults: Record<string, unknown> = {}) => {
    const fields = Object.entries(all).map(([key, [schema, about]]) => {
      const description = key in defaults ? `${about} Default: ${defaults[key]}.` : about;
      return [key, z.optional(schema()).describe(description)];
    });
    return z.strictObject({ $schema: z.string().optional(), ...Object.fromEntries(fields) });
  };
  // As input, objects stay open, so that a later release may add fields to an event.
  const publish = (title: string, schema: z.ZodType) => ({ title, ...z.toJSONSchema(schema, { io: 'input' }) });
  return {
    'schemas/config.schema.json': publish("Pawl's config.json", fileOf(FIELDS, DEFAULTS)),
    'schemas/policy.schema.json': publish("Pawl's policy.json", fileOf(POLICY_FIELDS)),
    'schemas/events.schema.json': publish('One line of pawl run --json', eventSchema),
    'src/tools/built-in.json': await toolSpecs(),
  };
}

async function toolSpecs() {
  const memory = { seen: createSeenFiles('/'), jobs: createJobs() };
  const tools = await Promise.all(Object.values(BUILT_IN).map((load) => load(memory)));
  return Object.fromEntries(tools.map(({ name, accept: _, ...spec }) => [name, spec]));
}
