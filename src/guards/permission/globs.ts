import { readdirSync } from 'node:fs';
import { attempt } from '../../core/errors.ts';
import { ANY_DEPTH, isGlob, type Word, withoutGlobs } from '../../syntax/shell/words.ts';
import { entryAt } from './paths.ts';
import { ANY, matches, type Pattern } from './wildcard.ts';

/** How many more entries of folders may be looked at. Below zero, the matches are incomplete. */
export interface Allowance {
  entries: number;
}

type Letter = (letter: string) => boolean;

/** The paths that an absolute glob matches now. As in the shell, a wildcard skips a leading dot unless `withHidden`. */
export function* expandGlob(glob: Word, withHidden: boolean, allowance: Allowance): Generator<string> {
  const steps = glob.split('/').slice(1);
  const tests = steps.map((step) =>
    isGlob(step) ? nameTest(step, withHidden || steps.includes(ANY_DEPTH)) : undefined,
  );

  function* from(path: string, index: number): Generator<string> {
    const [step, test] = [steps[index], tests[index]];
    if (allowance.entries-- < 0) return;
    if (step === undefined) return yield* entryAt(path) ? [path] : [];
    if (!test) return yield* from(`${path}/${step}`, index + 1);

    const entries = attempt(() => readdirSync(`${path}/`, { withFileTypes: true })) ?? [];
    allowance.entries -= entries.length;
    const isDeep = step === ANY_DEPTH;
    if (isDeep && index + 1 < steps.length) yield* from(path, index + 1);
    for (const entry of entries) {
      const below = `${path}/${entry.name}`;
      if (isDeep ? index + 1 === steps.length : test(entry.name)) yield* from(below, index + 1);
      if (isDeep && entry.isDirectory()) yield* from(below, index);
    }
  }
  yield* from('', 0);
}

function nameTest(step: Word, withHidden: boolean): (name: string) => boolean {
  const pieces = step.match(/\uFDD1\[[^\]]{1,64}\]|\uFDD1.|./gs) ?? [];
  const pattern: Pattern<Letter> = step.includes('[:') ? [ANY] : pieces.map(letterTest);
  return (name) =>
    (withHidden || step.startsWith('.') || !name.startsWith('.')) &&
    matches(pattern, name, (test, letter: string) => test(letter));
}

function letterTest(piece: Word): Letter | typeof ANY {
  if (!isGlob(piece)) return (letter) => letter === piece;
  const text = withoutGlobs(piece);
  const set = text.length > 2 ? attempt(() => new RegExp(text.replace(/^\[!/, '[^'))) : undefined;
  // A `?` counts as a `*`, which errs towards too many files.
  return set ? (letter) => set.test(letter) : ANY;
}
