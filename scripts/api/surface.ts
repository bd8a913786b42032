// What the code offers, read from the tables that it works by. The listing and the tests of the docs both start here.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { VALUE_FLAGS } from '../../src/agent/settings/from-text.ts';
import { CHAT_FLAGS, FLAGS } from '../../src/apps/cli/command-flags.ts';
import { COMMANDS } from '../../src/apps/cli/commands.ts';
import type { FlagKinds } from '../../src/apps/cli/flags.ts';
import { ROOT } from './from-compiler.ts';

export const readText = (path: string) => readFileSync(join(ROOT, path), 'utf8');

export const sourceUnder = (folder: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => readText(join(folder, name)))
    .join('\n');

export const matchesIn = (text: string, pattern: RegExp) =>
  [...new Set([...text.matchAll(pattern)].map((match) => match.slice(1).filter(Boolean).join(' ')))].sort();

/** By subcommand. The conversation, which has none, is `pawl`. */
export const flagsByCommand = (): Record<string, FlagKinds> => ({
  pawl: CHAT_FLAGS,
  ...Object.fromEntries(Object.keys(COMMANDS).map((name) => [name, FLAGS[name]])),
});

export const spelled = (flag: string) => (flag.length === 1 ? `-${flag}` : `--${flag}`);

export const flagVariables = () =>
  Object.keys(VALUE_FLAGS).map((flag) => `PAWL_${flag.toUpperCase().replaceAll('-', '_')}`);

/** Pawl looks at these to fit in with a toolchain or a terminal, or marks its own processes with them. Nobody sets them for it. */
const NOT_PAWLS =
  /^(CARGO_|GIT_|GRADLE_|MAVEN_|NPM_|PYENV_|PYTHON|XDG_CACHE_|TERM_|XTERM_|(HOME|USERPROFILE|PATH|TMPDIR|STY|TMUX|PGPASSWORD|ALL_PROXY|PAWL_COMMAND)$)/;
const NAMED = /\benv\.([A-Z][A-Z_]+)\b|\b(PAWL_[A-Z_]+|TRACEPARENT|TRACESTATE)\b|'([A-Z_]+_PROXY)'|\b(OTEL_)/g;

/** Those that no flag gives its name to. OpenTelemetry's are its standard's, and count as one. */
export function otherVariables(): string[] {
  const source = sourceUnder('src');
  const keys = matchesIn(source, /keyVariables?: (\[.*?\]|'\w+')/g).flatMap((list) => list.match(/[A-Z_]{2,}/g) ?? []);
  const names = [...matchesIn(source, NAMED), ...keys].map((name) => name.replace(/^OTEL_.*/, 'OTEL_*'));
  return [...new Set(names)].filter((name) => !NOT_PAWLS.test(name) && !flagVariables().includes(name)).sort();
}

export const eventTypes = (): string[] =>
  JSON.parse(readText('schemas/events.schema.json')).oneOf.map(({ properties }) => properties.type.const);
