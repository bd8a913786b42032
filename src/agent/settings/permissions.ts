// Rules add up across the sources of settings, where other settings replace each other.

import { basename, dirname, join, resolve } from 'node:path';
import { isWithin, patternsOf, type Rule, type Rules } from '../../core/rules.ts';
import { resolved } from '../../environments/host-files.ts';

export function joinRules(sources: (Partial<Rules> | undefined)[]): Rules {
  const all = (list: keyof Rules) => [...new Set(sources.flatMap((rules) => rules?.[list] ?? []))];
  return { allow: all('allow'), ask: all('ask'), deny: all('deny') };
}

/** Makes paths absolute. Links are followed, as they are in the paths that the rules will be held against. */
export function anchorRules(rules: Partial<Rules> | undefined, folder: string, home: string): Rules {
  function anchor(rule: Rule): { written: Rule; real: Rule } {
    const [, kind, path] = /^(read|write):(.*)$/s.exec(rule) ?? [];
    if (path === undefined) return { written: rule, real: rule };
    const absolute = resolve(
      folder,
      path.replace(/^~(?=\/|$)/, () => home),
    );
    return { written: `${kind}:${absolute}`, real: `${kind}:${resolved(absolute)}` };
  }
  const { allow, ask, deny } = joinRules([rules]);
  const both = (list: Rule[]) => list.flatMap((rule) => Object.values(anchor(rule)));
  // A link in the workspace is the agent's to make, so it may not carry an allowance anywhere else.
  const allowed = (rule: Rule) =>
    anchor(rule)[/^\w+:[/~]/.test(rule) && !rule.includes(`:${folder}/`) ? 'real' : 'written'];
  return joinRules([{ allow: allow.map(allowed), ask: both(ask), deny: both(deny) }]);
}

/** A rule to write under one folder, for the same path under another. Any other rule stays as it is. */
export function writingIn(rule: Rule, from: string, to: string): Rule {
  const [path] = patternsOf([rule], 'write');
  return path && isWithin(from, path) ? `write:${to}${path.slice(from.length)}` : rule;
}

/** Makes the rules that restrict paths under one folder hold in a copy of that folder too. */
export function alsoIn(given: Partial<Rules> | undefined, original: string, copy: string): Rules {
  const rules = joinRules([given]);
  if (original === copy) return rules;
  // The workspace may be a subfolder of what was copied.
  if (basename(original) === basename(copy)) return alsoIn(rules, dirname(original), dirname(copy));
  const moved = (list: Rule[]) =>
    (['read', 'write'] as const).flatMap((kind) =>
      patternsOf(list, kind)
        .filter((path) => isWithin(original, path) && !isWithin(copy, path))
        .map((path) => `${kind}:${join(copy, path.slice(original.length))}`),
    );
  return joinRules([rules, { ask: moved(rules.ask), deny: moved(rules.deny) }]);
}
