// Sorts a run's events into steps, and what happened during a call into that call.
import type { EventOf, Recorded } from '../../../core/events.ts';
import type { ToolCall } from '../../../core/messages.ts';
import { NO_USAGE } from '../../../core/usage.ts';
import { describeCall, PURPOSES } from '../../common/steps.ts';
import type { Call, Changes, CheckItem, Child, Item, Step, Words } from '../data.ts';
import { createChildren } from './children.ts';
import { noTimes } from './clock.ts';
import { toolsOf, wordsOf } from './words.ts';

export function createTimeline(workspace: string, startedAt: string) {
  const newStep = (step: number, at: string): Step => ({
    step,
    at,
    version: 0,
    items: [],
    requests: [],
    times: noTimes(),
    costUsd: 0,
  });
  let current = newStep(0, startedAt);
  const steps = [current];
  const children = createChildren();
  /** Where each child is shown. A worker that is given a further task is shown again, and its earlier card stays as it was. */
  const cards = new Map<string, { card: Child; among: Item[]; home: Step }>();
  const beganMs = new Map<Step, number>();
  /** The calls that have no result yet, in the order in which they were made. */
  const open = new Map<string, Call>();
  /** Since the last fork. Those before it are in another workspace's snapshots. */
  const ownChanges: Changes[] = [];
  let snapshot: string | undefined;
  let check: CheckItem | undefined;
  let tools = '';
  let isJustForked = false;
  let actor: string | undefined;

  /** Of calls that run side by side, nothing says whose doing an event is. */
  function running(): Call | undefined {
    const all = [...open.values()].filter(({ status }) => status === 'running');
    const sole = (calls: Call[]) => (calls.length === 1 ? calls[0] : undefined);
    return sole(all.filter(({ isInner }) => isInner)) ?? sole(all.filter(({ isInner }) => !isInner));
  }

  function addCall({ id, name, arguments: args }: ToolCall, to: Item[], isInner?: true): void {
    const title = describeCall({ name, arguments: args });
    const call: Call = {
      type: 'call',
      name,
      arguments: args,
      title,
      status: 'waiting',
      isInner,
      content: [],
      items: [],
    };
    open.set(id, call);
    to.push(call);
  }

  function finishCall({ callId, name, status, content, ms }: EventOf<'call_finished'>): void {
    // The reply that made it may be lost.
    if (!open.has(callId)) addCall({ id: callId, name, arguments: '{}' }, current.items);
    Object.assign(open.get(callId) as Call, { status, content, ms });
    open.delete(callId);
  }

  function startCheck(command: string, purpose?: keyof typeof PURPOSES): CheckItem {
    const isTrial = purpose === 'start' || purpose === 'start_with_new_tests';
    const title = purpose ? PURPOSES[purpose] : 'Check';
    check = { type: 'check', title, command, status: 'running', isTrial, output: '' };
    (running() ?? current).items.push(check);
    return check;
  }

  function addChanges({ id, by, only, step, author = step }: EventOf<'checkpoint'>): void {
    const from = snapshot;
    snapshot = id;
    if (from === undefined || from === id) return;
    const changes: Changes = { type: 'changes', by, from, to: id, workspace, only };
    ownChanges.push(changes);
    // Of operations that run side by side, the one that wrote need not be the latest.
    const home = (by === 'agent' && steps.findLast((it) => it.step === author)) || current;
    home.version = current.version;
    ((by === 'agent' && home === current && running()) || home).items.push(changes);
  }

  function place(event: Recorded): void {
    switch (event.type) {
      case 'run_started':
      case 'run_resumed':
        [tools, actor] = [toolsOf(event), event.actor];
        return;
      case 'run_forked':
        for (const changes of ownChanges.splice(0)) changes.workspace = event.fromWorkspace ?? workspace;
        [snapshot, isJustForked] = [undefined, true];
        return;
      case 'notice':
        if (isJustForked && event.about === 'news') (current.items.at(-1) as Words).isForkNews = true;
        return;
      case 'request':
        isJustForked = false;
        current.requests.push(event.number);
        return;
      case 'reply':
        Object.assign(current, { usage: { ...NO_USAGE, ...event.usage }, cacheMiss: event.cacheMiss });
        open.clear();
        for (const call of event.message.calls) addCall(call, current.items);
        return;
      case 'inner_call':
        addCall(event.call, (open.get(event.outer) ?? current).items, true);
        return;
      case 'approval': {
        const { question, answer, callId = '' } = event;
        // A worker's question is about a call of its own, and comes during the one that waits for it.
        (open.get(callId) ?? running() ?? current).items.push({
          type: 'approval',
          question,
          answer,
          actor: event.actor ?? actor,
        });
        return;
      }
      case 'call_started': {
        const revised = event.revised && describeCall(event.revised);
        const by = event.clearance?.by;
        const allowedBy = /^(default$|mode )/.test(by) ? undefined : by;
        Object.assign(open.get(event.callId) ?? {}, { status: 'running', allowedBy, revised });
        return;
      }
      case 'call_finished':
        finishCall(event);
        return;
      case 'checkpoint':
        addChanges(event);
        return;
      case 'check_started':
        startCheck(event.command);
        return;
      case 'extra_check_started':
        startCheck(event.command, event.purpose);
        return;
      case 'check_finished':
      case 'extra_check_finished': {
        const { command, status, exitCode, ms, output = '' } = event.result;
        const started =
          check?.command === command ? check : startCheck(command, 'purpose' in event ? event.purpose : undefined);
        Object.assign(started, { status, exitCode, ms, output });
        check = undefined;
        return;
      }
    }
  }

  /** Gives the step that the event belongs to. */
  function apply(event: Recorded, version: number): Step {
    const begins = event.type === 'request' || event.type === 'reply' || event.type === 'flow_started';
    if (begins && event.step > current.step) {
      current = newStep(event.step, event.at);
      steps.push(current);
    }
    current.version = version;
    current.items.push(...wordsOf(event, tools));
    place(event);

    const child = children.apply(event, current.step);
    const home = child ? placeChild(child, event) : current;
    home.version = version;
    return home;
  }

  function placeChild(child: Child, event: Recorded): Step {
    const call = event.type === 'worker_started' ? open.get(event.callId ?? '') : undefined;
    let shown = cards.get(child.id);
    if (!shown || (call && shown.among !== call.items && !child.parent)) {
      // A worker's workers go beside it, and an operation is a step of its own.
      const above = child.isOperation ? undefined : cards.get(child.parent ?? '');
      const home = above?.home ?? (call ? current : steps.findLast(({ step }) => step <= child.step)) ?? current;
      shown = { card: { ...child }, among: above?.among ?? (call ?? home).items, home };
      shown.among.push(shown.card);
      cards.set(child.id, shown);
    }
    const { card, among, home } = shown;
    // The call that it works for has its task and its report.
    Object.assign(card, child, among !== home.items && !child.parent && { task: '', result: '' });
    if (event.type === 'flow_started') beganMs.set(home, Date.parse(event.at));
    if (event.type === 'flow_finished' && child.role !== 'ask')
      home.ms = Date.parse(event.at) - (beganMs.get(home) ?? 0) || 0;
    return home;
  }

  return { apply, steps, children: children.list, current: () => current };
}
