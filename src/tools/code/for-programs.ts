// Where a tool's words for a model would not serve a program. The arguments and the effect stay the tool's own.
import { decodeText } from '../../core/encoding.ts';
import { MIB } from '../../core/format.ts';
import { textOf } from '../../core/messages.ts';
import type { Tool, ToolContext, ToolResult, ValidCall } from '../../core/tool.ts';
import { givenArea, scopedArea } from '../files/area.ts';
import { lineBreakOf } from '../files/lines.ts';
import { listFiles } from '../files/list-files.ts';
import { loadFile } from '../files/load-file.ts';
import { ripgrep, type Target } from '../files/ripgrep.ts';
import { createSearchReader, RIPGREP_FAILED, searchFlags } from '../files/search-lines.ts';
import type { SeenFiles } from '../files/seen-files.ts';
import { failure, success } from '../make-tool.ts';

/** Beyond these a call fails, since a program would take a part for the whole. */
const MOST_CHARS = MIB;
const MOST_ENTRIES = 10_000;

/** As the tools' schemas have passed them. An optional one may be null. */
interface Args {
  path?: string | null;
  glob?: string | null;
  outline?: boolean | null;
  pattern?: string;
  context?: number | null;
  offset?: number | null;
  limit?: number | null;
  column?: number | null;
}

interface Call {
  args: Args;
  context: ToolContext;
  seen: SeenFiles;
  /** As it runs for a model. */
  plain: ValidCall['run'];
}

const targetOf = ({ path, glob }: Args): Target => ({ path: path ?? undefined, glob: glob ?? undefined });

async function read({ args, context, seen, plain }: Call): Promise<ToolResult> {
  const file = args.outline ? undefined : await loadFile(args.path ?? '', context.environment);
  const raw = file && decodeText(file.bytes)?.text;
  if (!file || raw === undefined) return plain(context);
  const from = (args.offset || 1) - 1;
  const lines = context.redactor.text(raw).split(new RegExp(`(?<=${lineBreakOf(raw)})`));
  const wanted = lines.slice(from, from + (args.limit ?? Infinity));
  const text = wanted.join('').slice((args.column ?? 1) - 1);
  if (text.length <= MOST_CHARS) return { ...success(text), value: text, saw: seen.remember(file) };
  return failure(`That is more than ${MOST_CHARS} characters. Read the ${lines.length} lines with offset and limit.`);
}

const bash = ({ context, plain }: Call) => plain({ ...context, maxChars: MOST_CHARS });

async function list({ args, context, plain }: Call): Promise<ToolResult> {
  if (args.outline) {
    const result = await plain(context);
    return result.isError ? result : { ...result, value: textOf(result.content).split('\n') };
  }
  const found = await listFiles(await givenArea(targetOf(args), context), MOST_ENTRIES, context);
  if ('complaint' in found) return failure(found.complaint);
  if (found.isCut) return failure(`There are more than ${MOST_ENTRIES} files. Give a path or a glob.`);
  return { ...success(found.files.join('\n')), value: found.files };
}

async function search({ args, context }: Call): Promise<ToolResult> {
  const area = await scopedArea(targetOf(args), context);
  const readLines = createSearchReader();
  const found: { path: string; line: number; text: string }[] = [];
  const complaints: string[] = [];
  const flags = [...searchFlags(args.pattern ?? '', args.context ?? 0), '--no-context-separator'];
  const exitCode = await ripgrep(flags, area.target, context, (chunk) => {
    for (const line of readLines(chunk)) {
      if (line.type === 'other') complaints.push(line.text);
      else if (area.has(line.path)) found.push({ path: line.path, line: line.number, text: line.text });
    }
    return found.length + complaints.length <= MOST_ENTRIES;
  });
  if (exitCode === undefined)
    return failure(`More than ${MOST_ENTRIES} lines match. Narrow the pattern, path or glob.`);
  if (exitCode === RIPGREP_FAILED && found.length === 0) return failure(complaints.join('\n'));
  const lines = found.map(({ path, line, text }) => `${path}:${line}:${text}`);
  return { ...success(lines.join('\n')), value: found, notes: area.note ? [area.note.trim()] : [] };
}

interface Variant {
  run(call: Call): Promise<ToolResult>;
  returns?: string;
  description?: string;
}

const VARIANTS = new Map<string, Variant>([
  ['read', { run: read, description: 'The exact text of a file, without line numbers. An image is shown to you.' }],
  ['bash', { run: bash, returns: '{output: string, exit_code: number, job?: number}' }],
  ['list', { run: list, returns: 'string[]' }],
  ['search', { run: search, returns: '{path: string, line: number, text: string}[]' }],
]);

export type InnerTool = Tool & { returns?: string };

/** For a built-in tool. */
export function forPrograms(tool: Tool, seen: SeenFiles): InnerTool {
  const variant = VARIANTS.get(tool.name);
  if (!variant) return tool;
  return {
    ...tool,
    description: variant.description ?? tool.description,
    returns: variant.returns,
    async accept(input, environment) {
      const accepted = await tool.accept(input, environment);
      if ('problem' in accepted) return accepted;
      return {
        ...accepted,
        run: (context) => variant.run({ args: input as Args, context, seen, plain: accepted.run }),
      };
    },
  };
}
