import * as z from 'zod';
import type { Tool } from '../core/tool.ts';
import { makeTool, success } from './make-tool.ts';

export function proposeCheckTool(): Tool {
  return makeTool({
    name: 'propose_check',
    description: 'Name a shell command that exits with 0 only if the task is done. It runs when you finish.',
    input: z.strictObject({ command: z.string().trim().min(1).max(4000) }),
    // Nothing runs now. When it does, it is judged like any command.
    effect: () => ({ type: 'read' }),
    run: async ({ command }) => ({ ...success('It will run when you finish.'), says: { type: 'check', command } }),
  });
}
