import * as z from 'zod';
import { eventSchema } from './event-schema.ts';
import { POLICY_FIELDS } from './settings/policy.ts';
import { FIELDS } from './settings/schema.ts';

/** The contents of schemas/, by file name. `npm run build -- --schemas` writes them. */
export function publishedSchemas() {
  const fileOf = (all: Record<string, () => z.ZodType>) => {
    const fields = Object.fromEntries(Object.entries(all).map(([key, field]) => [key, field().optional()]));
    return z.strictObject({ $schema: z.string().optional(), ...fields });
  };
  // As input, objects stay open, so that a later release may add fields to an event.
  const publish = (title: string, schema: z.ZodType) => ({ title, ...z.toJSONSchema(schema, { io: 'input' }) });
  return {
    'config.schema.json': publish("Pawl's config.json", fileOf(FIELDS)),
    'policy.schema.json': publish("Pawl's policy.json", fileOf(POLICY_FIELDS)),
    'events.schema.json': publish('One line of pawl run --json', eventSchema),
  };
}
