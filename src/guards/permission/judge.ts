import type { CallVerdict } from '../../core/guard.ts';
import type { ToolCall } from '../../core/messages.ts';
import type { Check } from '../../core/outcome.ts';
import type { Rule } from '../../core/rules.ts';
import type { RunState } from '../../core/run-state.ts';
import type { Effect } from '../../core/tool.ts';
import { grantedAccess, judgeRequests } from './access.ts';
import { judgeRead, judgeWrite } from './files.ts';
import { type Finding, PASS, type Subject, settle } from './findings.ts';
import type { Permissions } from './permissions.ts';
import { ASKS_ALWAYS, consult, openRulebook, type Rulebook } from './rulebook.ts';
import { judgeUrl } from './url.ts';
import { matchesName } from './wildcard.ts';

export async function judgeCall(permissions: Permissions, call: ToolCall, effect: Effect, state: RunState) {
  const book = openRulebook(permissions, state);
  const byName = judgeTool(permissions, book, call.name, effect);
  const verdict = (findings: Finding[], subject: Subject) => settle(permissions.mode, [byName, ...findings], subject);
  if (effect.type === 'command') {
    const { findings, access } = judgeRequests(permissions, book, effect.access ?? []);
    const ofParts = await judgeText(permissions, book, effect.command, access);
    return verdict([...findings, ...ofParts], { action: 'Run a command', detail: effect.command, access });
  }
  if (effect.type === 'read' && effect.url !== undefined) {
    const { finding, needs } = judgeUrl(permissions, book, effect.url);
    return verdict([finding], { action: 'Fetch from the web', detail: effect.url, access: needs });
  }
  const access = grantedAccess(permissions, book);
  if (effect.type === 'write') {
    const { finding, needs } = judgeWrite(permissions, book, effect.path);
    const subject = { action: `Change ${effect.path}`, detail: effect.preview, access: [...needs, ...access] };
    return verdict([finding], subject);
  }
  if (effect.type === 'read' && effect.path !== undefined) {
    return verdict([judgeRead(permissions, book, effect.path)], { action: 'Read a file', detail: effect.path, access });
  }
  return verdict([], { action: `Call ${call.name}`, detail: call.arguments, access });
}

export async function judgeCheck(permissions: Permissions, { command, source }: Check, state: RunState) {
  const book = openRulebook(permissions, state);
  const access = grantedAccess(permissions, book);
  const action = source === 'agent' ? "Run the agent's own check" : "Run the project's check";
  const verdict = (findings: Finding[]) => settle(permissions.mode, findings, { action, detail: command, access });
  if (source === 'given' || source === 'settings') {
    // The user wrote it, so only a denial stops it.
    const findings = await judgeText({ ...permissions, mode: 'auto' }, { ...book, ask: [] }, command, access);
    return verdict([...findings.filter(({ type }) => type === 'refuse'), { type: 'pass', by: "the user's own check" }]);
  }
  // A workflow's may be a model's too, from a plan or for a worker.
  const isModels = source === 'agent' || source === 'workflow';
  const asCall = isModels ? [judgeTool(permissions, book, 'bash', { type: 'command', command })] : [];
  return verdict([...asCall, ...(await judgeText(permissions, book, command, access))]);
}

export function judgeAccess(permissions: Permissions, requests: Rule[], command: string, state: RunState): CallVerdict {
  const { findings, access } = judgeRequests(permissions, openRulebook(permissions, state), requests);
  return settle(permissions.mode, findings, { action: 'Run a check with more access', detail: command, access });
}

/** A `tool:` rule can restrict any tool. It can only allow one whose effect is not judged otherwise. */
function judgeTool({ mode }: Permissions, book: Rulebook, name: string, effect: Effect): Finding {
  const names = (pattern: string) => matchesName(pattern, name);
  const offer = [`tool:${name}`];
  const ruled = consult(book, { kind: 'tool', what: `calling ${name}`, isDeniedBy: names, isAllowedBy: names, offer });
  const why = effect.type === 'other' && (effect.doubt ?? (mode === 'ask' && ASKS_ALWAYS));
  return ruled ?? (why ? { type: 'ask', why, rules: offer } : PASS);
}

async function judgeText(permissions: Permissions, book: Rulebook, command: string, access: Rule[]) {
  // Under `auto` only a rule can stop a command, so most such runs never load the parser.
  const restricts = (rule: Rule) => rule.startsWith('run:') || rule.startsWith('write:');
  if (permissions.mode === 'auto' && ![...book.deny, ...book.ask].some(restricts)) return [];
  const { judgeCommand } = await import('./command.ts');
  return judgeCommand({ permissions, book, access }, command);
}
