import * as z from 'zod';
import { formatBytes } from '../core/format.ts';
import type { Tool } from '../core/tool.ts';
import { loadForChange, locate } from './files/load-file.ts';
import { saveText } from './files/save-file.ts';
import type { SeenFiles } from './files/seen-files.ts';
import { createSyntaxGate, written } from './files/syntax-gate.ts';
import { failure, makeTool, success } from './make-tool.ts';

export function writeTool(seen: SeenFiles): Tool {
  const checkSyntax = createSyntaxGate();
  return makeTool({
    name: 'write',
    description: 'Create a file, or replace the whole of one that you have read. Prefer edit for changes.',
    input: z.strictObject({ path: z.string().min(1), content: z.string() }),
    effect: async ({ path, content }, environment) => ({
      type: 'write',
      path: await locate(path, environment),
      preview: content,
    }),
    async run({ path, content }, context) {
      if (path.endsWith('/')) return failure(`${path} names a folder. Give the path of a file; its folders are made.`);
      const old = await loadForChange(path, context.environment);
      let text = content.toWellFormed();
      if (old) {
        const status = seen.statusOf(old);
        if (status !== 'current') {
          const why = status === 'unread' ? 'exists and you have not read it' : 'has changed since you read it';
          return failure(`${path} ${why}, so it was not overwritten. Read it first.`);
        }
        const { withLineEndsOf } = await import('./files/apply-edit.ts');
        text = withLineEndsOf(old.text, old.bom ? text.replace(/^\ufeff/, '') : text);
        if (text === old.text) return success(`${path} already has this text. Its line ends are kept as they are.`);
      }
      const target = await locate(path, context.environment);
      const syntax = await checkSyntax({ name: path, path: target, before: old?.text, after: text }, context);
      if ('refusal' in syntax) return failure(syntax.refusal);
      const { file, wrote } = await saveText(target, text, old, context);
      const message = `${old ? 'Replaced' : 'Created'} ${path} (${formatBytes(file.bytes.length)}).`;
      return { ...written(message, syntax), wrote, saw: seen.remember(file) };
    },
  });
}
