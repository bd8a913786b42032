// A conversation as Markdown. All that a model, a tool or a file said stands in code, where nothing is a heading,
// a link, an image or HTML.
import type { ChatEvent } from '../../../agent/chat/chat.ts';
import { count } from '../../../core/format.ts';
import { isObject, parseJson } from '../../../core/json.ts';
import { code, fenced } from '../markdown.ts';
import { describeStatus, describeTotals, sectionsOf } from '../receipt.ts';
import { describeCall, describeCompaction, PURPOSES } from '../steps.ts';
import { describeUse } from '../team-words.ts';
import { visible } from '../text.ts';

const block = (text: string, language?: string) => (text.trim() ? [fenced(text.trimEnd(), language)] : []);

type Call = Extract<ChatEvent, { type: 'reply' }>['calls'][number];

/** Its arguments, unless the line that names the call holds them all. */
function argumentsOf(call: Call | undefined): string[] {
  const args = call && parseJson(call.arguments);
  if (!call || !isObject(args)) return block(call?.arguments ?? '');
  const entries = Object.entries(args).map(([key, value]) => ({
    key,
    text: typeof value === 'string' ? value : JSON.stringify(value),
  }));
  if (entries.length <= 1 && entries.every(({ text }) => describeCall(call).endsWith(text))) return [];
  return block(entries.map(({ key, text }) => `${key}:${text.includes('\n') ? '\n' : ' '}${text}`).join('\n'));
}

function paragraphsOf(event: ChatEvent, calls: Map<string, Call>, speaker: string): string[] {
  switch (event.type) {
    case 'said': {
      const images = event.images?.length ? [`With ${count(event.images.length, 'image')}.`] : [];
      return [`## ${speaker}${event.isSteering ? ', during the turn' : ''}`, ...block(event.text), ...images];
    }
    case 'reply':
      for (const call of event.calls) calls.set(call.call_id, call);
      return event.text.trim() ? ['### Pawl', ...block(event.text, 'markdown')] : [];
    case 'inner_call':
      calls.set(event.call_id, event);
      return [];
    case 'tool_finished': {
      const call = calls.get(event.call_id);
      calls.delete(event.call_id);
      const kind = call && 'outer_call_id' in call ? 'Tool, in the program' : 'Tool';
      const title = `**${kind}** ${code(call ? describeCall(call) : event.name)}: ${event.status.replace('_', ' ')}`;
      return [title, ...argumentsOf(call), ...block(event.output)];
    }
    case 'flow_started':
      return [`**Workflow ${event.op}** ${code(event.key)}${event.title ? `: ${code(event.title)}` : ''}`];
    case 'flow_finished':
      return event.error === undefined ? [] : [`**Failed** ${code(event.key)}`, ...block(event.error)];
    case 'worker_started':
      return [`**Worker** ${code(event.name)} starts, as run ${code(event.run_id)}`];
    case 'worker_finished': {
      const facts = [event.outcome?.replace('_', ' '), ...describeUse(event)];
      return [`**Worker** ${code(event.name)}: ${facts.join(', ')}`];
    }
    case 'workflow_answered':
      return ['### Pawl', ...block(event.text, 'markdown')];
    case 'approval':
      return [`**Asked** ${code(event.action)}: ${event.answer}`, ...block(event.detail)];
    case 'shell_started':
      return ['## Your command', ...block(event.command, 'sh')];
    case 'shell_finished':
      return [...block(event.output), event.exit_code === null ? 'Interrupted.' : `Exit code ${event.exit_code}.`];
    case 'check_finished':
    case 'extra_check_finished': {
      const title = 'purpose' in event ? PURPOSES[event.purpose] : 'Check';
      const output = event.status === 'passed' ? [] : block(event.output);
      return [`**${title}** ${code(event.command)}: ${describeStatus(event)}`, ...output];
    }
    case 'review':
      return [`**Review** by ${code(event.model)}: ${event.status}`, ...block(event.text)];
    case 'notice':
      return ['**Told the model**', ...block(event.text)];
    case 'warning':
      return [`**Warning** ${code(event.message)}`];
    case 'compaction':
      return [describeCompaction(event)];
    case 'model_changed':
      return [`**Model** ${code(event.model)}: ${code(event.why)}`];
    case 'turn_ended': {
      const { result } = event;
      const changed = { title: 'Changed', rows: result.changed_files.map(code) };
      // A row may hold a reason that names a file, so all of it is code.
      const proof = sectionsOf(result, String).map(({ title, rows }) => ({ title, rows: rows.map(code) }));
      const rows = [...proof, changed].flatMap(({ title, rows: all }) => all.map((row) => `- ${title}: ${row}`));
      const title = `### Outcome: ${result.outcome.replace('_', ' ')}`;
      return [title, ...block(result.message), ...(rows.length ? [rows.join('\n')] : []), `${describeTotals(result)}.`];
    }
    default:
      return [];
  }
}

/** `worker` is the name of a run that worked for another. */
export async function markdownTranscript(runId: string, events: AsyncIterable<ChatEvent>, worker?: string) {
  const calls = new Map<string, Call>();
  const paragraphs = [worker ? `# Worker ${code(worker)}, run ${code(runId)}` : `# Pawl conversation ${code(runId)}`];
  for await (const event of events) paragraphs.push(...paragraphsOf(event, calls, worker ? 'Its parent' : 'You'));
  for (const call of calls.values())
    paragraphs.push(`**Tool** ${code(describeCall(call))}: no result`, ...argumentsOf(call));
  return visible(`${paragraphs.join('\n\n')}\n`);
}
