import { expect, test } from 'vitest';
import { pawl } from '../../support/command.ts';
import { project } from '../../support/project.ts';

// These have no terminal, so a line that is read as a task gets as far as asking for one.
const STARTS = /needs a terminal.*pawl run "TASK"/;

test.each([
  [['fix', 'the', 'bug'], STARTS],
  [['hi'], STARTS],
  [['how', 'does', 'it', 'work'], STARTS],
  [['--approve', 'auto'], STARTS],
  [['--plan', 'explain', 'diff'], STARTS],
  [['--', 'run', 'the', 'tests'], STARTS],
  [['rnu', 'fix the bug'], /no command "rnu". Did you mean run\? To send it as a task, put -- before it/],
  [['-C', '.', 'resum', '--last'], /Did you mean resume\?/],
  [['redo', '--last'], /Did you mean pawl undo --redo\?/],
  [['redo', 'the', 'header'], STARTS],
  [['--continue', 'continue'], STARTS],
  [['hi', '--json'], /no --json.*pawl run/],
  [['--continu'], /Did you mean --continue\? See: pawl --help/],
  [['--continue', '--resume', 'a'], /not both/],
  [['--max-steps', 'many'], /--max-steps must be/],
])('pawl %j', async (args, message) => {
  const { code, stderr } = await pawl(project(), args);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});
