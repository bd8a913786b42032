import fc from 'fast-check';
import { expect, test } from 'vitest';
import { REMEMBERED_CALLS } from '../../src/core/activity.ts';
import { fingerprintResult } from '../../src/core/fingerprint.ts';
import { text } from '../../src/core/messages.ts';
import { NEW_RUN, nextState } from '../../src/core/run-state.ts';
import { NO_USAGE } from '../../src/core/usage.ts';
import { MAX_WARNINGS, spinningGuard } from '../../src/guards/spinning.ts';

interface Step {
  call: number;
  output?: number;
  files?: number;
  /** Comes before the step. */
  event?: object;
}

/** Feeds steps through the fold and the guard, as the loop does. */
function follow(steps: Step[], status = 'error') {
  const guard = spinningGuard(() => false);
  let state = NEW_RUN;
  const record = (event: any) => {
    state = nextState(state, event);
  };
  const warnedAt: number[] = [];
  for (const [index, { call, output = 0, files = 0, event }] of steps.entries()) {
    if (event) record(event);
    const verdict: any = guard.beforeRequest?.(state);
    if (verdict.type === 'stop') return { state, warnedAt, stoppedAt: index };
    if (verdict.type === 'nudge') {
      warnedAt.push(index);
      record({ ...verdict, type: 'notice' });
    }
    const message = { text: '', calls: [{ id: `${index}`, name: 'bash', arguments: `{"command":"try ${call}"}` }] };
    record({ type: 'reply', step: index + 1, message, stop: 'finished', usage: NO_USAGE, costUsd: 0, ms: 0 });
    record({ type: 'checkpoint', id: `${files}`, by: 'agent', step: index + 1, position: index });
    record({ type: 'call_finished', callId: `${index}`, name: 'bash', status, content: [text(`${output}`)] });
  }
  return { state, warnedAt, stoppedAt: undefined };
}

const few = fc.nat(2);
const anySteps = fc.array(fc.record({ call: few, output: few, files: few }), { maxLength: 120, size: 'max' });
const SEEDED = { seed: 4, numRuns: 60 };

test.each(['call', 'output', 'files'])(
  'a run whose %s is always new (a new output in a success) is never stopped, nor nagged',
  (field) => {
    fc.assert(
      fc.property(anySteps, (steps) => {
        const { state, warnedAt, stoppedAt } = follow(
          steps.map((step, index) => ({ ...step, [field]: index })),
          field === 'output' ? 'ok' : 'error',
        );
        expect(stoppedAt).toBeUndefined();
        expect(warnedAt.length).toBeLessThanOrEqual(MAX_WARNINGS);
        expect(state.activity.recent.length).toBeLessThanOrEqual(REMEMBERED_CALLS);
      }),
      SEEDED,
    );
  },
);

test('any cycle that fits in memory is stopped, whatever came before, and only well after a warning', () => {
  fc.assert(
    fc.property(anySteps, fc.integer({ min: 1, max: REMEMBERED_CALLS }), (before, length) => {
      const cycle = Array.from({ length: 4 * length + 12 }, (_, index) => ({ call: 10 + (index % length) }));
      const { warnedAt, stoppedAt } = follow([...before, ...cycle]);
      expect(stoppedAt).toBeGreaterThanOrEqual((warnedAt.at(-1) as number) + 3);
    }),
    SEEDED,
  );
});

test('a cycle of up to three calls that fail with ever new output is stopped within 20 steps', () => {
  const stops = [1, 2, 3].map((length) =>
    follow(Array.from({ length: 40 }, (_, i) => ({ call: i % length, output: i }))),
  );
  expect(stops.map(({ warnedAt, stoppedAt }) => [warnedAt, stoppedAt])).toEqual([
    [[7], 13],
    [[8], 14],
    [[10], 16],
  ]);
});

test.each([
  ['a stub', (step: number) => ({ stubs: [{ step, index: 1, text: '' }] })],
  ['a cut', (step: number) => ({ stubs: [], cut: { keepFrom: step + 1, note: '' } })],
])('a result that %s has hidden may be fetched again, but not as all that the run does', (_, hide) => {
  const run = (callAt: (index: number) => number, isHiding = true) => {
    const event = (index: number) => (isHiding ? { type: 'compaction', ...hide(index - 1) } : undefined);
    return follow(
      Array.from({ length: 48 }, (_, i) => ({ call: callAt(i), output: callAt(i), event: event(i) })),
      'ok',
    );
  };
  const backToOne = (index: number) => (index % 4 ? index : 0);
  expect(run(backToOne).warnedAt).toEqual([]);
  expect(run(backToOne, false).warnedAt).not.toEqual([]);
  expect(run((index) => index % 24).warnedAt).toEqual([]);
  expect(run((index) => index % 4).stoppedAt).toBeLessThan(30);
});

test('reading many files a second time, as after a compaction, is no loop', () => {
  const reads = Array.from({ length: 12 }, (_, index) => ({ call: index, output: index }));
  expect(follow([...reads, ...reads, { call: 99 }])).toMatchObject({ warnedAt: [], stoppedAt: undefined });
});

const approval = (action: string, answer: string) => ({ type: 'approval', question: { action }, answer });

test.each([
  [{ type: 'user_message', text: 'Go on.' }, 13],
  [{ type: 'run_finished', ending: { outcome: 'cancelled' } }, 13],
  [{ type: 'run_forked' }, 13],
  [{ type: 'model_changed', role: 'stronger' }, 13],
  [approval('Keep going', 'allowed'), 13],
  [approval('Keep going', 'denied'), 7],
  [approval('Run a command', 'allowed'), 7],
  [{ type: 'model_changed', role: 'fallback' }, 7],
  [{ type: 'run_resumed', checks: [], tools: [] }, 7],
])('with %j after six repeats, the stop comes after step %i', (event, stoppedAt) => {
  const steps = Array.from({ length: 20 }, (_, index) => ({ call: 0, event: index === 6 ? event : undefined }));
  expect(follow(steps).stoppedAt).toBe(stoppedAt);
});

test.each([
  ['1 failed in 0.52s', '1 failed in 12.07s', true],
  ['real 0m1.002s', 'real 1m0.950s', true],
  ['# duration_ms 41.2', '# duration_ms 39.877', true],
  ['2026-01-02T03:04:05.678Z down', '2026-01-03T13:14:15.000Z down', true],
  ['<A object at 0x7f3a2c1d9e50>', '<A object at 0x7f11aa02bc10>', true],
  ['File "a.py", line 10', 'File "a.py", line 12', true],
  ["thread 'adds' (767) panicked at", "thread 'adds' (1809) panicked at", true],
  ['_logs/2026-01-02T16_42_14_997Z-debug-0.log', '_logs/2026-01-02T16_43_01_020Z-debug-0.log', true],
  ['bash: line 1:   767 Aborted', 'bash: line 1:  1809 Aborted', true],
  ['Randomized with seed 4', 'Randomized with seed 31007', true],
  ['3 failed in 1s', '2 failed in 1s', false],
  ['7 log', '8 log', false],
  ['40% done', '41% done', false],
  ['12 suites', '13 suites', false],
])('%j and %j are the same but for times and ids: %s', (a, b, isSame) => {
  const [first, second] = [a, b].map((output) => fingerprintResult({ status: 'ok', content: [text(output)] }).loose);
  expect(first === second).toBe(isSame);
});
