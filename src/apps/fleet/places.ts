// A journal holds absolute paths, and workers may have their data in different folders. A worker reads the paths of the
// earlier ones as its own. What the model was told stays as it was, so that the provider's cache holds.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../core/errors.ts';
import type { Recorded } from '../../core/events.ts';
import { escapeRegExp } from '../../core/format.ts';
import { isObject, parseJson } from '../../core/json.ts';
import type { ToolCall } from '../../core/messages.ts';

/** The fields of events that Pawl itself acts on. */
const FIELDS = ['wrote', 'saw', 'path', 'backup', 'leftIn', 'question', 'grants', 'settings'];
/** And those that a workflow goes by. */
const FIELDS_OF: Partial<Record<Recorded['type'], string[]>> = {
  workflow_started: ['name'],
  flow_finished: ['result'],
};
/** The arguments of calls that name a place. A file's content is left as the model wrote it. */
const ARGUMENTS = ['path', 'command', 'cwd', 'code'];

const mentionOf = (folders: string[]) =>
  new RegExp(`(?:${folders.map(escapeRegExp).join('|')})(?=/(?:fleet|worktrees)/\\d{8}-)`, 'g');

export type Places = ReturnType<typeof placesOf>;

/** `here` is this worker's data folder. The list of all that the run has had is among its files, in `runFolder`. */
export function placesOf(here: string, runFolder: string) {
  const file = join(runFolder, 'places.json');
  let earlier: string[] = [];
  let mention = mentionOf([here]);

  const text = (original: string) => original.replace(mention, () => here);
  function deep<Value>(value: Value): Value {
    return JSON.parse(JSON.stringify(value), (_, part) => (typeof part === 'string' ? text(part) : part));
  }
  function withFields<Value extends object>(value: Value, names: string[]): Value {
    const moved = Object.entries(value).flatMap(([name, field]) => (names.includes(name) ? [[name, deep(field)]] : []));
    return { ...value, ...Object.fromEntries(moved) };
  }

  return {
    /** Call once the run's files are here. */
    join(): void {
      const known: string[] = attempt(() => JSON.parse(readFileSync(file, 'utf8'))) ?? [];
      earlier = known.filter((folder) => folder !== here);
      if (!known.includes(here)) writeFileSync(file, JSON.stringify([...known, here]), { mode: 0o600 });
      // This folder is among them, in case another's path is the end of its own.
      mention = mentionOf([here, ...earlier]);
    },
    hasOthers: () => earlier.length > 0,
    text,
    placeless: (original: string) => original.replace(mention, ''),
    event: (event: Recorded) => (earlier.length ? withFields(event, FIELDS_OF[event.type] ?? FIELDS) : event),
    /** Undefined for a call that names no earlier place. */
    call(call: ToolCall): ToolCall | undefined {
      const given = earlier.length > 0 && parseJson(call.arguments);
      if (!isObject(given)) return undefined;
      const moved = JSON.stringify(withFields(given, ARGUMENTS));
      return moved === JSON.stringify(given) ? undefined : { ...call, arguments: moved };
    },
  };
}
