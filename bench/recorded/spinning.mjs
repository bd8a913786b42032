// How often the real guards would warn or stop runs that went on to succeed, and runs that did not.
import { createHash } from 'node:crypto';
import { importSource } from '../common/source.mjs';
import { hasFailed, INFERENCE, inferFiles } from './file-changes.mjs';
import { isShell } from './runs.mjs';

const MAX_RESOLVED_STOPPED = 0.005;
const MAX_RESOLVED_WARNED = 0.08;
const MIN_UNRESOLVED_WARNED = 0.2;

const NO_LIMITS = { maxSteps: Infinity, maxCostUsd: Infinity, maxTokens: null, maxTimeMs: Infinity, maxFixes: 0 };
const NO_SPEND = { usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, reasoning: 0 }, costUsd: 0, ms: 0 };
const HARNESS_NOTES = /\n?^\[(Current working directory|Python interpreter|Command finished with exit code)\b.*\]$/gm;

export async function measureSpinning(runs, { isVerbose }) {
  const { NEW_RUN, nextState } = await importSource('src/core/run-state.ts');
  const { progressGuards } = await importSource('src/guards/progress.ts');
  const { signToWarnOf } = await importSource('src/guards/spinning-signs.ts');
  const guards = progressGuards(NO_LIMITS, () => 0);

  async function play(run) {
    const filesAfter = inferFiles();
    const played = { ...run, signs: [], isStopped: false };
    let state = nextState(NEW_RUN, checkpoint(filesAfter({}), 'outside', 0));
    for (const [index, step] of run.steps.entries()) {
      // As in the loop, the guards speak before a request, so never after the last step.
      for (const guard of guards) {
        const verdict = await guard.beforeRequest?.(state);
        if (verdict?.type !== 'stop' && verdict?.type !== 'nudge') continue;
        if (isVerbose)
          console.log(`${run.file} ${run.id}, step ${index}: ${verdict.warning ?? verdict.ending?.message}`);
        if (verdict.type === 'stop') return { ...played, isStopped: true };
        played.signs.push(signToWarnOf(state.activity)?.reason ?? verdict.about);
        state = nextState(state, { type: 'notice', text: verdict.text, about: verdict.about });
      }
      state = eventsOf(step, index + 1, state, filesAfter(step)).reduce(nextState, state);
    }
    return played;
  }

  const played = [];
  for (const run of runs) if (typeof run.resolved === 'boolean') played.push(await play(run));
  const figures = tally(played);
  const files = [...new Set(played.map(({ file }) => file))];
  const signs = [...new Set(played.flatMap(({ signs }) => signs.slice(0, 1)))].sort();
  return {
    lines: [
      INFERENCE,
      'The recorded models never heard the warnings, so a stop here is one that a warning might have spared.',
      '',
      `${''.padEnd(30)}${['Successful, stopped', 'Successful, warned', 'Failed, warned'].map(cell).join('')}`.trimEnd(),
      ...files.map((name) =>
        row(
          name,
          played.filter(({ file }) => file === name),
        ),
      ),
      ...['A', 'B'].map((half) =>
        row(
          `Half ${half} of the tasks`,
          played.filter((run) => halfOf(run) === half),
        ),
      ),
      row('All', played),
      `In brackets: 95% Wilson intervals. The limits are at most ${MAX_RESOLVED_STOPPED * 100}%, at most ${MAX_RESOLVED_WARNED * 100}% and at least ${MIN_UNRESOLVED_WARNED * 100}%.`,
      ...signs.map((sign) => {
        const { resolved, unresolved } = tally(played.filter(({ signs }) => signs[0] === sign));
        return `First warned for ${sign}: ${resolved} successful, ${unresolved} failed.`;
      }),
      ...(played.length < runs.length ? [`Left out, as they lack "resolved": ${runs.length - played.length}.`] : []),
    ],
    figures,
    // A limit on a kind of run that the folder lacks holds trivially.
    passed:
      figures.resolved_stopped <= MAX_RESOLVED_STOPPED * figures.resolved &&
      figures.resolved_warned <= MAX_RESOLVED_WARNED * figures.resolved &&
      figures.unresolved_warned >= MIN_UNRESOLVED_WARNED * figures.unresolved,
  };
}

const checkpoint = (id, by, step, position = 0) => ({ type: 'checkpoint', id, by, step, position });

/** What Pawl would have recorded of a step. A reply that could not be parsed becomes an invalid call. */
function eventsOf(recorded, step, state, files) {
  const { tool, args, reply, output } = recorded;
  const [callId, name] = [`call_${step}`, isShell(recorded) ? 'bash' : String(tool ?? 'unparsed')];
  // The editor's `command` is the name of an action, not a line for the shell.
  const { command: action, ...rest } = args ?? {};
  const input = !tool ? { reply } : isShell(recorded) ? (args ?? {}) : { action, ...rest };
  const message = {
    role: 'assistant',
    text: '',
    reasoning: '',
    calls: [{ id: callId, name, arguments: JSON.stringify(input) }],
  };
  const status = !tool ? 'invalid' : hasFailed(recorded) ? 'error' : 'ok';
  const content = [{ type: 'text', text: String(output ?? '').replace(HARNESS_NOTES, '') }];
  const isCreation = status === 'ok' && input.action === 'create';
  const hasChanged = files !== state.checkpoints.at(-1).id;
  return [
    { type: 'reply', step, message, stop: 'finished', ...NO_SPEND },
    ...(isCreation ? [{ type: 'write_started', callId, path: String(input.path), before: null, after: files }] : []),
    ...(hasChanged ? [checkpoint(files, 'agent', step, state.checkpoints.length)] : []),
    { type: 'call_finished', callId, name, status, content, ms: 0 },
  ];
}

function tally(played) {
  const count = (resolved, test = () => true) => played.filter((run) => run.resolved === resolved && test(run)).length;
  const isStopped = (run) => run.isStopped;
  const isWarned = (run) => run.isStopped || run.signs.length > 0;
  return {
    resolved: count(true),
    resolved_stopped: count(true, isStopped),
    resolved_warned: count(true, isWarned),
    unresolved: count(false),
    unresolved_stopped: count(false, isStopped),
    unresolved_warned: count(false, isWarned),
  };
}

/** By task, so that two models' runs of one task fall together. Choose rules on one half, and check them on the other. */
const halfOf = ({ id }) => (createHash('sha256').update(String(id)).digest()[1] % 2 ? 'B' : 'A');

const cell = (text) => text.padEnd(29);

function row(name, played) {
  const { resolved, resolved_stopped, resolved_warned, unresolved, unresolved_warned } = tally(played);
  const shares = [
    share(resolved_stopped, resolved),
    share(resolved_warned, resolved),
    share(unresolved_warned, unresolved),
  ];
  return `${name.padEnd(29)} ${shares.map(cell).join('')}`.trimEnd();
}

function share(part, whole) {
  if (whole === 0) return 'no such run';
  const z = 1.96;
  const middle = (part + z ** 2 / 2) / (whole + z ** 2);
  const reach = (z * Math.sqrt((part * (whole - part)) / whole + z ** 2 / 4)) / (whole + z ** 2);
  const percent = (value) => (Math.max(0, value) * 100).toFixed(1);
  return `${part}/${whole} ${percent(part / whole)}% (${percent(middle - reach)}-${percent(middle + reach)})`;
}
