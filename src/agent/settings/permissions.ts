// Rules add up across the sources of settings, where other settings replace each other.
import { resolve } from 'node:path';
import type { Rule, Rules } from '../../core/rules.ts';
import { realPathOf } from '../../environments/atomic-write.ts';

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
    return { written: `${kind}:${absolute}`, real: `${kind}:${followed(absolute)}` };
  }
  const { allow, ask, deny } = joinRules([rules]);
  const both = (list: Rule[]) => list.flatMap((rule) => Object.values(anchor(rule)));
  // A link in the workspace is the agent's to make, so it may not carry an allowance anywhere else.
  const allowed = (rule: Rule) =>
    anchor(rule)[/^\w+:[/~]/.test(rule) && !rule.includes(`:${folder}/`) ? 'real' : 'written'];
  return joinRules([{ allow: allow.map(allowed), ask: both(ask), deny: both(deny) }]);
}

function followed(path: string): string {
  try {
    return realPathOf(path);
  } catch {
    return path;
  }
}
