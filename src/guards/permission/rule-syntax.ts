import { HOST_PATTERN, RULE_KINDS, type RuleKind, UNSANDBOXED } from '../../core/rules.ts';

const EXAMPLES: Record<RuleKind, string> = {
  run: 'run:git push *',
  read: 'read:/etc/app',
  write: 'write:/opt/out',
  net: 'net:pypi.org',
  tool: 'tool:deploy',
};

/** What is wrong with a rule and how to write it, or undefined if nothing is. */
export function ruleProblem(rule: string): string | undefined {
  if (rule === UNSANDBOXED) return undefined;
  const shown = JSON.stringify(rule);
  const kind = RULE_KINDS.find((name) => rule.startsWith(`${name}:`));
  if (!kind) return `${shown} is not a rule. Write ${Object.values(EXAMPLES).join(', ')} or ${UNSANDBOXED}.`;
  const fault = faultIn(kind, rule.slice(kind.length + 1));
  return fault && `${shown} ${fault}. Write it like ${EXAMPLES[kind]}.`;
}

function faultIn(kind: RuleKind, pattern: string): string | undefined {
  if (pattern.trim() === '') return 'has nothing after the colon';
  if (pattern.includes('\0')) return 'holds a NUL character';
  if (kind === 'run') {
    const unquoted = pattern.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs, '');
    if (/["'\\]/.test(unquoted)) return 'has a quote that is not closed';
    return /[;&|<>`\n]|\$\(/.test(unquoted) ? 'is more than one plain command, and each needs its own rule' : undefined;
  }
  if (pattern !== pattern.trim()) return 'has a space at one end of its pattern';
  if (kind === 'net' && !HOST_PATTERN.test(pattern)) return 'must name a host, perhaps with a port, and no URL';
  return kind === 'tool' && !/^[\w*.-]+$/.test(pattern) ? 'must name one tool' : undefined;
}
