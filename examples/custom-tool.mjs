import { createAgent, defineTool } from 'pawl';
import * as z from 'zod';

const ticket = defineTool({
  name: 'ticket',
  description: 'Look up a ticket by its number.',
  input: z.object({ id: z.int() }),
  run: ({ id }) => ({ id, title: 'isLeapYear(1900) should be false' }),
});
console.log(await createAgent({ tools: [ticket], checks: ['npm test'] }).run('Fix ticket 42.'));
