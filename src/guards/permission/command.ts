// Judges each part of a command line: by the rules first, then by the mode.
import { patternsOf, type Rule, UNSANDBOXED } from '../../core/rules.ts';
import type { Output, Part } from '../../syntax/shell/parts.ts';
import { readCommand } from '../../syntax/shell/read-command.ts';
import { isLiteral, pathFrom, showWord } from '../../syntax/shell/words.ts';
import { type Finding, PASS } from './findings.ts';
import { readGitAliases } from './git-aliases.ts';
import { type LossFinder, lossFinder } from './losses.ts';
import { isFolder, pathQuery, realPath } from './paths.ts';
import type { Permissions } from './permissions.ts';
import { onlyLooks } from './read-only.ts';
import { risksOf } from './risks/risks-of.ts';
import { ASKS_ALWAYS, consult, type Rulebook } from './rulebook.ts';
import { allows, beginsWith, exactRule, mayBeginWith } from './run-rules.ts';

interface Setting {
  permissions: Permissions;
  book: Rulebook;
  /** What the command would get beyond the sandbox's defaults. */
  access: Rule[];
}

const MAX_SHOWN_CHARS = 80;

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
  const offered = new Set<Part | undefined>();
  for (const part of parts) {
    for (const output of part.outputs) findings.push(...(await judgeOutput(setting, part, output, findLoss)));
    // A lower-case variable is the script's own. One such as PATH changes what later parts do.
    if (part.words.length === 0 && part.assignments.every((word) => /^[a-z][a-z\d_]*=/.test(word))) continue;
    const finding = await judgePart(setting, part, findLoss);
    if (finding.type === 'ask' && finding.rules) {
      // The exact rule for a wrapper covers what it starts.
      if (offered.has(part.via)) finding.rules = [];
      offered.add(part);
    }
    findings.push(finding);
  }
  return findings;
}

/** Why everything asks that no rule allows, where that is so. */
function standingDoubt({ confinement, mode }: Permissions): string | undefined {
  if (mode === 'auto') return undefined;
  return !confinement ? 'Commands run without a sandbox' : mode === 'ask' ? ASKS_ALWAYS : undefined;
}

async function judgePart({ permissions, book, access }: Setting, part: Part, findLoss: LossFinder): Promise<Finding> {
  const text = showWord(part.words.join(' '));
  const what = `running \`${text.length > MAX_SHOWN_CHARS ? `${text.slice(0, MAX_SHOWN_CHARS)}…` : text}\``;
  const offer = () => [exactRule(part)].filter((rule) => rule !== undefined).map((rule) => [rule])[0];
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

/** A redirection is a write, so no `run:` rule covers it. */
async function judgeOutput({ permissions, book }: Setting, part: Part, output: Output, findLoss: LossFinder) {
  const findings: Finding[] = [];
  for (const folder of part.folders) {
    const target = pathFrom(folder, output.path);
    const query = isLiteral(target) ? pathQuery('write', realPath(target)) : undefined;
    const ruled = query && consult(book, query);
    let why = standingDoubt(permissions);
    if (!ruled && !why && permissions.mode === 'risky') {
      if (/^\/dev\/(tcp|udp)\/(?!(localhost|127\.0\.0\.1)\/)/.test(target)) why = 'It sends data to another machine';
      else if (!output.appends) why = await findLoss({ type: 'overwrite', path: output.path }, [folder]);
    }
    // As a grant, a `write:` rule also opens the sandbox. So it is offered only where that changes nothing.
    const isOpen = !permissions.confinement || permissions.confinement.accessTo(realPath(target)) === 'writable';
    findings.push(ruled ?? (why ? { type: 'ask', why, rules: isOpen ? query?.offer : undefined } : PASS));
  }
  return findings;
}
