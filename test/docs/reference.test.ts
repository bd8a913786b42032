// The reference pages name all that exists, and nothing that does not.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { flagsPage } from '../../scripts/api/flags-page.ts';
import { printedLines } from '../../scripts/api/from-compiler.ts';
import { eventTypes, flagsByCommand, flagVariables, matchesIn, otherVariables } from '../../scripts/api/surface.ts';
import { VALUE_FLAGS } from '../../src/agent/settings/from-text.ts';
import { FIELDS } from '../../src/agent/settings/schema.ts';
import { EVERYWHERE } from '../../src/apps/cli/flags.ts';
import { HELP } from '../../src/apps/cli/help.ts';
import { BAD_USAGE, EXIT_CODES } from '../../src/core/outcome.ts';
import { EVENT_TYPES } from '../../src/journal/reader.ts';
import { REPOSITORY } from '../support/project.ts';
import { PAGES, textOf, tokensIn } from './pages.ts';

const sorted = (names: string[]) => [...new Set(names)].sort();
const codeIn = (cell: string) => matchesIn(cell, /`([^`]+)`/g);
const flagsIn = (text: string) => matchesIn(text, /(?<![\w-])--([a-z][a-z-]*)/g);
const FLAGS = flagsByCommand();
const GENERAL = [...Object.keys(EVERYWHERE), 'help', 'version'];

/** The rows of the table whose first heading is `heading`. */
function rowsIn(page: string, heading: string): string[][] {
  const table = tokensIn(textOf(page), 'table').find(({ header }) => header[0].text === heading);
  return table.rows.map((row: any[]) => row.map(({ text }) => text));
}
const namesIn = (page: string, heading: string) => sorted(rowsIn(page, heading).flatMap(([first]) => codeIn(first)));

test('docs/flags.md is current', () => {
  expect(textOf('docs/flags.md'), 'To rewrite it: npm run api').toBe(flagsPage());
  expect(sorted(Object.keys(HELP))).toEqual(sorted(Object.keys(FLAGS)));
});

test.each(Object.entries(FLAGS))('the help of %s has each of its flags, and no other', (command, kinds) => {
  const [taken, described] = [Object.keys(kinds), flagsIn(HELP[command].replace(/^Examples?:[\s\S]*|".*?"/gm, ''))];
  const inherited = /flags of pawl run|pawl run's/.test(HELP[command]) ? flagsIn(HELP.run) : [];
  expect(taken.filter((flag) => ![...described, ...inherited].includes(flag))).toEqual([]);
  // The overview speaks of all commands, and a command may say which of the flags of `pawl run` it does without.
  const others = command === 'pawl' ? Object.values(FLAGS).flatMap(Object.keys) : inherited;
  const known = [...taken, ...GENERAL, ...others.filter((flag) => command === 'pawl' || FLAGS.run[flag])];
  expect(described.filter((flag) => !known.includes(flag))).toEqual([]);
});

test('every setting is in its table, with its flag', () => {
  const rows = rowsIn('docs/settings.md', 'Setting');
  expect(namesIn('docs/settings.md', 'Setting')).toEqual(sorted(Object.keys(FIELDS)));
  const ofSettings = Object.keys(FLAGS.run).filter((flag) => !['stdin', 'trust'].includes(flag));
  expect(sorted(rows.flatMap(([, flags]) => flagsIn(flags)))).toEqual(sorted(ofSettings));
  for (const [flag, [setting]] of Object.entries(VALUE_FLAGS))
    expect(flagsIn(rows.find(([names]) => codeIn(names).includes(setting))?.[1] ?? '')).toContain(flag);
});

test('every variable is in its table, and no page names one that is gone', () => {
  expect(namesIn('docs/settings.md', 'Variable')).toEqual(otherVariables());
  const named = PAGES.flatMap((page) => matchesIn(textOf(page), /\b(PAWL_(?!TEST_)[A-Z_]+)/g));
  expect(named.filter((name) => ![...otherVariables(), ...flagVariables()].includes(name))).toEqual([]);
});

test('every event is in its table, with its fields', () => {
  expect(namesIn('docs/events.md', '`type`')).toEqual(sorted(eventTypes()));
  const events = JSON.parse(textOf('schemas/events.schema.json')).oneOf;
  const fieldsOf = (type: string) =>
    Object.keys(events.find((it: any) => it.properties.type.const === type).properties);
  // Brackets and what follows a colon or a full stop say more about a field.
  const listedIn = (cell: string) => codeIn(cell.replace(/\(.*?\)|[:.] .*/g, '')).map((name) => name.replace('?', ''));
  for (const [type, , fields] of rowsIn('docs/events.md', '`type`').filter((row) => row[2].startsWith('`')))
    expect(sorted(['type', ...listedIn(fields)]), type).toEqual(sorted(fieldsOf(codeIn(type)[0])));
  expect(sorted(['type', ...namesIn('docs/events.md', 'Field')])).toEqual(sorted(fieldsOf('result')));
});

test('every line that another command prints is in its table, with its fields', () => {
  const printed: Record<string, string[]> = {};
  for (const { types, fields } of printedLines(eventTypes()).lines)
    for (const type of types) printed[type] = sorted([...(printed[type] ?? []), ...fields]);
  const listed = rowsIn('docs/events.md', 'Command').flatMap(([, types, fields]) =>
    codeIn(types).map((type) => [type, sorted(['type', ...codeIn(fields).map((name) => name.replace('?', ''))])]),
  );
  expect(Object.fromEntries(listed)).toEqual(printed);
});

test('every journal event and every exit code is in its table', () => {
  expect(namesIn('docs/journal.md', '`type`')).toEqual(sorted(EVENT_TYPES));
  const codes = rowsIn('docs/running.md', 'Outcome').map(([outcome, code]) => [codeIn(outcome)[0] ?? '', Number(code)]);
  expect(Object.fromEntries(codes)).toEqual({ ...EXIT_CODES, '': BAD_USAGE });
});

test('a command that is quoted in a sentence has the flags that it is given', () => {
  const wrong = PAGES.flatMap((page) =>
    tokensIn(textOf(page), 'codespan').flatMap(({ text }) => {
      const [, word, rest = ''] = /^pawl(?: ([a-z]+))?\b([^|]*)/.exec(text.split(' -- ')[0]) ?? [];
      const kinds = FLAGS[word] ?? FLAGS.pawl;
      return flagsIn(rest).some((flag) => !kinds[flag] && !GENERAL.includes(flag)) ? `${page}: ${text}` : [];
    }),
  );
  expect(wrong).toEqual([]);
});

/** As GitHub makes them. */
function anchorsIn(page: string): string[] {
  const slugs = tokensIn(textOf(page), 'heading').map(({ text }) =>
    text
      .replace(/\]\(.*?\)/g, '')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, at) => {
    const repeats = slugs.slice(0, at).filter((earlier) => earlier === slug).length;
    return repeats ? `${slug}-${repeats}` : slug;
  });
}

test('every relative link leads to a file, and to its heading', () => {
  const broken = PAGES.flatMap((page) =>
    tokensIn(textOf(page), 'link', 'image').flatMap(({ href }) => {
      if (/^[a-z]+:/.test(href)) return [];
      const [file, anchor] = href.split('#');
      const target = file ? join(dirname(page), file) : page;
      const isThere = existsSync(join(REPOSITORY, target)) && (!anchor || anchorsIn(target).includes(anchor));
      return isThere ? [] : `${page}: ${href}`;
    }),
  );
  expect(broken).toEqual([]);
});
