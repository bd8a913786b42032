import { expect, test } from 'vitest';
import { nextCommand, withNextInConversation } from '../../src/apps/common/next-step.ts';
import { withNextStep } from '../../src/apps/server/next-step.ts';

const ended = (outcome: string, reason: string, checks: object[] = []): any => ({
  ...{ run_id: 'r1', outcome, reason, checks, changed_files: [] },
  message: 'It ended.',
});

test.each([
  [ended('unverified', 'no_checks'), '--check', '/check COMMAND'],
  [ended('failed', 'checks_failed', [{ status: 'failed', exit_code: 127 }]), 'another --check', '/check COMMAND'],
  [ended('failed', 'checks_failed', [{ status: 'timed_out', exit_code: null }]), '--check-timeout', 'checkTimeout'],
  [ended('stuck', 'cycling'), 'pawl resume r1 "HINT"', '/model'],
  [ended('error', 'context_overflow'), '--context-window', 'contextWindow'],
  [ended('over_budget', 'token_budget'), 'higher --token-budget', 'It ended.'],
])('each front end names its own way on from %j', (result, command, conversation) => {
  expect(nextCommand(result)).toContain(command);
  expect(withNextInConversation(result).message).toContain(conversation);
  expect(withNextInConversation(result).message).not.toContain(' --');
  expect(withNextStep('r1', result).message).toBe('It ended.');
});

test.each([
  ended('cancelled', 'interrupted'),
  ended('error', 'not_authorized'),
  ended('failed', 'gave_up'),
  ended('failed', 'tests_changed'),
  ended('failed', 'already_failing'),
  ended('failed', 'checks_failed', [{ status: 'failed', exit_code: 1 }]),
])('$outcome, $reason: the command that goes on is named', (result) => {
  expect(nextCommand(result)).toContain('pawl resume r1');
  expect(nextCommand(result)).not.toContain('pawl undo');
});

test('work that is left half done can be taken back, and what is settled has no next step', () => {
  const after = (outcome: string, reason: string) => nextCommand({ ...ended(outcome, reason), changed_files: ['a'] });
  expect(after('cancelled', 'interrupted')).toMatch(/pawl resume r1\n.*pawl undo r1$/);
  expect(after('stuck', 'workflow_stopped')).toBe('To take its changes back: pawl undo r1');
  expect([after('verified', 'checks_passed'), after('unverified', 'already_failing')]).toEqual([undefined, undefined]);
});

test("the service sends a hook's stop to the route that takes words", () => {
  const routeFor = (reason: string) => withNextStep('r1', ended('needs_user', reason)).message.split('/').at(-1);
  expect(['stopped_by_hook', 'question', 'tests_changed'].map(routeFor)).toEqual(['answer', 'answer', 'approve']);
});
