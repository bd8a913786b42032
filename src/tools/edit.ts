import * as z from 'zod';
import type { Tool } from '../core/tool.ts';
import { loadForChange, locate } from './files/load-file.ts';
import { saveText } from './files/save-file.ts';
import type { SeenFiles } from './files/seen-files.ts';
import { createSyntaxGate, written } from './files/syntax-gate.ts';
import { failure, makeTool } from './make-tool.ts';

const marked = (mark: string, text: string) => mark + text.replaceAll('\n', `\n${mark}`);

export function editTool(seen: SeenFiles): Tool {
  const checkSyntax = createSyntaxGate();
  return makeTool({
    name: 'edit',
    description: 'Replace text in a file. old_text must match exactly one place; leave out the line numbers.',
    input: z.strictObject({ path: z.string().min(1), old_text: z.string(), new_text: z.string() }),
    effect: async ({ path, old_text, new_text }, environment) => ({
      type: 'write',
      path: await locate(path, environment),
      preview: `${marked('- ', old_text)}\n${marked('+ ', new_text)}`,
    }),
    async run({ path, old_text, new_text }, context) {
      if (!old_text) return failure('old_text is empty. Quote the text to replace, or use write for a whole file.');
      const old = await loadForChange(path, context.environment);
      if (!old) return failure(`${path} does not exist. Use list or search to find the file, or write to create it.`);
      const { applyEdit } = await import('./files/apply-edit.ts');
      const edited = applyEdit(old.text, old_text, new_text.toWellFormed());
      if ('problem' in edited) return failure(`${path} was not changed: ${edited.problem}`);
      if (edited.text === old.text) return failure(`${path} was not changed: it already reads as new_text does.`);
      const syntax = await checkSyntax({ name: path, path: old.path, before: old.text, after: edited.text }, context);
      if ('refusal' in syntax) return failure(syntax.refusal);

      const status = seen.statusOf(old);
      const { file, wrote } = await saveText(old.path, edited.text, old, context);
      // An edit needs only the text that it quotes, but it teaches the model nothing about the rest of the file.
      const saw = status === 'current' ? seen.remember(file) : undefined;
      const notes = [
        `Edited ${path} at line ${edited.line}.`,
        ...(edited.isExact ? [] : ["old_text differed in spacing or punctuation; the file's own was kept."]),
        ...(status === 'changed' ? ['Other parts of the file have changed since you read it.'] : []),
      ];
      return { ...written(notes.join(' '), syntax), wrote, saw };
    },
  });
}
