// Judges each part of a command line: by the rules first, then by the mode.
import { clip } from '../../core/format.ts';
import { patternsOf, type Rule, UNSANDBOXED } from '../../core/rules.ts';
import type { Part } from '../../syntax/shell/parts.ts';
import { readCommand } from '../../syntax/shell/read-command.ts';
import { showWord } from '../../syntax/shell/words.ts';
import { type Finding, PASS } from './findings.ts';
import { readGitAliases } from './git-aliases.ts';
import { type LossFinder, lossFinder } from './losses.ts';
import { judgeOutput } from './outputs.ts';
import { isFolder } from './paths.ts';
import type { Permissions } from './permissions.ts';
import { onlyLooks } from './read-only.ts';
import { risksOf } from './risks/risks-of.ts';
import { consult, type Rulebook, standingDoubt } from './rulebook.ts';
import { allows, beginsWith, exactRule, mayBeginWith } from './run-rules.ts';

interface Setting {
  permissions: Permissions;
  book: Rulebook;
  /** What the command would get beyond the sandbox's defaults. */
  access: Rule[];
}

const MAX_SHOWN_CHARS = 80;
/** Setting a variable such as PATH changes what later parts do. Lower case is for a script's own, with few exceptions. */
const OWN_VARIABLE = /^(?!npm_|[a-z]+_proxy=)[a-z][a-z\d_]*=/;

export async function judgeCommand(setting: Setting, command: string): Promise<Finding[]> {
  const { permissions, book, access } = setting;
  const { workspace, home } = permissions;
  let aliases: Map<string, string> | undefined;
  function gitAlias(name: string) {
    aliases ??= readGitAliases(workspace, home);
    return aliases.get(name.toLowerCase());
  }
  const { parts, problem } = readCommand(command, { folder: workspace, home, isFolder, gitAlias });

  const findings: Finding[] = [];
  if (problem) {
    const isFirm = patternsOf([...book.deny, ...book.ask], 'run').length > 0;
    findings.push({ type: 'ask', why: `The command cannot be judged: ${problem}`, isFirm });
  }
  const findLoss = lossFinder(permissions, access, /dotglob|GLOBIGNORE/.test(command));
  const offeredFor = new Map<Part | undefined, string>();
  for (const part of parts) {
    for (const output of part.outputs) findings.push(...(await judgeOutput(permissions, book, part, output, findLoss)));
    if (part.words.length === 0 && part.assignments.every((word) => OWN_VARIABLE.test(word))) continue;
    const finding = await judgePart(setting, part, findLoss);
    if (finding.type === 'ask' && finding.rules) {
      // The rule for a wrapper may cover what it starts, and then one is enough.
      const outer = offeredFor.get(part.via);
      const isCovered = outer !== undefined && allows(outer, part);
      offeredFor.set(part, isCovered ? outer : (patternsOf(finding.rules, 'run')[0] as string));
      if (isCovered) finding.rules = [];
    }
    findings.push(finding);
  }
  return findings;
}

async function judgePart({ permissions, book, access }: Setting, part: Part, findLoss: LossFinder): Promise<Finding> {
  const text = showWord(part.words.join(' '));
  const what = `running \`${clip(text, MAX_SHOWN_CHARS)}\``;
  function offer() {
    const rule = exactRule(part);
    return rule === undefined ? undefined : [rule];
  }
  const ruled = consult(book, {
    kind: 'run',
    what,
    isDeniedBy: (pattern) => beginsWith(pattern, part),
    isQuestionedBy: (pattern) => mayBeginWith(pattern, part),
    isAllowedBy: (pattern) => allows(pattern, part),
    offer: undefined,
  });
  if (ruled?.type === 'refuse') return ruled;
  const mayDeny = patternsOf(book.deny, 'run').find((pattern) => mayBeginWith(pattern, part));
  if (mayDeny !== undefined) {
    const why = `The rule "run:${mayDeny}" may deny ${what}, depending on a variable or a glob`;
    return { type: 'ask', why, isFirm: true };
  }
  if (ruled) return ruled.type === 'ask' ? { ...ruled, rules: offer() } : ruled;
  if (permissions.mode === 'auto') return PASS;

  const doubt = standingDoubt(permissions);
  // Where it asks in any case, a deletion is not worth the snapshot that a look at it may take.
  const isContained = permissions.confinement && !access.includes(UNSANDBOXED);
  const asksAnyway = doubt !== undefined && !(isContained && onlyLooks(part));
  for (const risk of risksOf(part)) {
    const why = risk.type === 'harm' ? risk.why : asksAnyway ? undefined : await findLoss(risk, part.folders);
    if (why) return { type: 'ask', why, rules: offer() };
  }
  return asksAnyway ? { type: 'ask', why: doubt, rules: offer() } : PASS;
}
