// A `delegate` call: from its arguments to an assignment, and from the worker's report to its result.
import { usageError } from '../../core/errors.ts';
import { listed } from '../../core/format.ts';
import { isSuccess } from '../../core/outcome.ts';
import type { ToolResult } from '../../core/tool.ts';
import type { Report } from '../../core/tree.ts';
import type { Role } from '../../extensions/worker-kinds.ts';
import type { Delegation } from '../../tools/delegate.ts';
import { failure, success } from '../../tools/make-tool.ts';
import { hasShell, roleNamed } from './assignment.ts';
import type { Crew } from './crew.ts';

/** The names that calls of this process have taken. A worker is in the journal only once it has a slot. */
const claimed = new WeakMap<Crew, Map<string, { isBusy: boolean }>>();

export async function delegate(
  crew: Crew,
  roles: readonly Role[],
  asked: Delegation,
  callId: string,
): Promise<ToolResult> {
  const { run } = crew;
  const names = claimed.get(crew) ?? new Map<string, { isBusy: boolean }>();
  claimed.set(crew, names);
  const mine = Object.values(run.state.workers).filter((it) => it.parent === run.id && it.callId);
  const earlier = mine.find((it) => it.callId === callId) ?? mine.find(({ name }) => name === asked.worker);
  const taken = [...new Set([...mine.map(({ name }) => name), ...names.keys()])];
  const { name: role, description: _, ...kind } = roleNamed(roles, earlier?.role ?? asked.worker ?? 'code', taken);
  const name = earlier?.name ?? `${role}-${taken.length + 1}`;
  if (names.get(name)?.isBusy) throw usageError(`${name} is still working. Send it one message at a time.`);
  const checks = asked.check?.trim() ? [{ command: asked.check, source: 'workflow' as const }] : [];
  if (checks.length > 0 && !hasShell(crew.parent)) throw usageError('You cannot run commands, so leave out "check".');

  names.set(name, { isBusy: true });
  const hasSiblings = run.state.waiting.filter((call) => call.name === 'delegate').length > 1;
  const assignment = { ...kind, name, role, callId, task: asked.task, runId: earlier?.runId, checks, hasSiblings };
  const report = await crew.employ(assignment).finally(() => names.set(name, { isBusy: false }));
  return (isSuccess(report.ending) ? success : failure)(describe(name, report));
}

function describe(name: string, { ending, answer, changedFiles, failures, leftIn }: Report): string {
  const files = changedFiles.length > 0 && `It changed: ${listed(changedFiles)}.`;
  const facts = [
    ending.reason !== 'no_checks' && ending.message,
    files,
    files &&
      leftIn &&
      'None of that is in your workspace yet: it is merged once the worker finishes a further message.',
  ];
  const status =
    ending.reason === 'question' ? 'has a question' : isSuccess(ending) ? 'is done' : `ended ${ending.outcome}`;
  const heading = `[Worker ${name} ${status}. ${facts.filter(Boolean).join(' ')}`.trim();
  return [`${heading}]`, answer, failures].filter(Boolean).join('\n');
}
