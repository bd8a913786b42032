import * as z from 'zod';
import type { Tool } from '../core/tool.ts';
import { makeTool, success } from './make-tool.ts';

export function stopTool(): Tool {
  return makeTool({
    name: 'stop',
    description:
      'Give up and say why, or with a question, ask the user and wait. This is always better than faking a pass ' +
      'or weakening a test. Not for finished work.',
    input: z
      .strictObject({ reason: z.string().optional(), question: z.string().optional() })
      .refine(({ reason, question }) => reason?.trim() || question?.trim(), 'give a reason or a question'),
    effect: () => ({ type: 'read' }),
    async run({ reason = '', question }) {
      const says = { type: 'stop', reason: reason.trim(), question: question?.trim() || undefined } as const;
      return { ...success(says.question ? 'The user has been asked.' : 'The user has been told.'), says };
    },
  });
}
