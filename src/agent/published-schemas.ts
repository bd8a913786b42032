import * as z from 'zod';
import { eventSchema } from './event-schema.ts';
import { FIELDS } from './settings/schema.ts';

/** The contents of schemas/, by file name. `npm run build -- --schemas` writes them. */
export function publishedSchemas() {
  const fields = Object.fromEntries(Object.entries(FIELDS).map(([key, field]) => [key, field().optional()]));
  const config = z.strictObject({ $schema: z.string().optional(), ...fields });
  // As input, objects stay open, so that a later release may add fields to an event.
  const publish = (title: string, schema: z.ZodType) => ({ title, ...z.toJSONSchema(schema, { io: 'input' }) });
  return {
    'config.schema.json': publish("Pawl's config.json", config),
    'events.schema.json': publish('One line of pawl run --json', eventSchema),
  };
}
