import fc from 'fast-check';
import { expect, test } from 'vitest';
import { netChanges } from '../../src/workspace/changes/history.ts';
import { writeFiles } from '../support/project.ts';
import { apply, type Edit, editOf, FILES, PLAIN, path } from './random-edits.ts';
import { treeOf, workspace } from './support.ts';

const RUNS = { numRuns: Number(process.env.PAWL_TEST_RUNS ?? 25) };

test("the watcher's snapshot equals a thorough one", async () => {
  const edit = editOf(...PLAIN, 'hard link', 'ignore');
  const property = fc.asyncProperty(fc.array(fc.array(edit, { maxLength: 6 }), { minLength: 6 }), async (steps) => {
    const w = workspace(FILES);
    const thorough = w.open();
    await w.snapshots.take();
    for (const edits of steps) {
      // A hard link that is gone again by the next snapshot is a stated limit, so it is made last.
      for (const one of edits.toSorted((a, b) => Number(a.kind === 'hard link') - Number(b.kind === 'hard link')))
        apply(w.dir, one);
      expect((await w.snapshots.take()).id).toBe((await thorough.take({ thorough: true })).id);
    }
    await Promise.all([w.snapshots.close(), thorough.close()]);
  });
  await fc.assert(property, RUNS);
});

test("undo takes back exactly the agent's edits, and redo returns the exact tree", async () => {
  const edits = fc.array(editOf(...PLAIN), { maxLength: 4 });
  const lineEdit = fc.record({ slot: fc.nat(3), lines: fc.nat(2) });
  const step = fc.record({ agents: edits, others: edits, agentLine: lineEdit, otherLine: lineEdit });
  const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 5 }), fc.nat(), async (steps, pick) => {
    // Each has a folder of its own, and they share a file in which the even stretches are the agent's.
    const w = workspace();
    for (const owner of ['agent', 'other']) writeFiles(w.at(owner), FILES);
    const slots = Array.from({ length: 8 }, (_, slot) => `first ${slot}\n`);
    const shared = (agents: string[]) =>
      slots.map((text, slot) => `${slot % 2 ? text : agents[slot]}= ${slot}\n`).join('');
    function work(owner: string, all: Edit[], slot: number, lines: number, index: number) {
      for (const one of all) apply(w.at(owner), one);
      slots[slot] = `${owner} ${index}\n`.repeat(lines);
      w.write({ shared: shared(slots) });
    }
    w.write({ shared: shared(slots) });

    const states = [];
    for (const [index, { agents, others, agentLine, otherLine }] of steps.entries()) {
      states.push({ tree: treeOf(w.at('agent')), slots: [...slots] });
      await w.agent(() => work('agent', agents, agentLine.slot * 2, agentLine.lines, index));
      work('other', others, otherLine.slot * 2 + 1, otherLine.lines, index);
    }
    const [end, others] = [w.tree(), treeOf(w.at('other'))];
    const stops = [pick % steps.length, 0];
    for (const toStep of stops) {
      expect((await w.undo(toStep)).conflicts).toEqual([]);
      expect(treeOf(w.at('agent'))).toEqual(states[toStep]?.tree);
      expect([treeOf(w.at('other')), w.text('shared')]).toEqual([others, shared(states[toStep]?.slots ?? [])]);
    }
    expect(await netChanges(w.snapshots, w.history)).toEqual([]);
    for (const _ of stops) expect((await w.redo()).conflicts).toEqual([]);
    expect(w.tree()).toEqual(end);
    await w.undo();
    expect(treeOf(w.at('agent'))).toEqual(states[0]?.tree);
    await w.snapshots.close();
  });
  await fc.assert(property, RUNS);
});

test("where both edit the same paths, undo keeps every file that was last another's, and redo is exact", async () => {
  const edits = fc.array(editOf(...PLAIN), { maxLength: 3 });
  const history = fc.array(fc.tuple(edits, edits), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(history, fc.array(path, { maxLength: 3 }), async (steps, last) => {
    const w = workspace(FILES);
    for (const [agents, others] of steps) {
      await w.agent(() => agents.map((one) => apply(w.dir, one)));
      for (const one of others) apply(w.dir, one);
    }
    for (const at of last) apply(w.dir, { kind: 'write', path: at, other: '', n: 9 });
    const end = w.tree();
    await w.undo();
    for (const at of Object.keys(end).filter((one) => end[one]?.endsWith(' 9'))) expect(w.text(at)).toBe('9');
    expect((await w.redo()).conflicts).toEqual([]);
    expect(w.tree()).toEqual(end);
    await w.snapshots.close();
  });
  await fc.assert(property, RUNS);
});
