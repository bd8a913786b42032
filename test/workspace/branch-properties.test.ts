import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withMarkers } from '../../src/workspace/branch/conflict-markers.ts';
import { mergeLines } from '../../src/workspace/changes/merge-lines.ts';
import { writeFiles } from '../support/project.ts';
import { branchOf } from './branch-support.ts';
import { apply, editOf, FILES, PLAIN } from './random-edits.ts';
import { treeOf, workspace } from './support.ts';

const RUNS = { numRuns: Number(process.env.PAWL_TEST_RUNS ?? 8) };
const edits = fc.array(editOf(...PLAIN), { maxLength: 4 });

test('disjoint edits merge to the same files in any order, and merging again changes nothing', async () => {
  const work = fc.record({ edits, lines: fc.nat(2) });
  const order = fc.shuffledSubarray([0, 1, 2], { minLength: 3 });
  const property = fc.asyncProperty(fc.tuple(work, work, work, work), order, async (works, turns) => {
    // Each has a folder, and a stretch of one shared file. The last is the user's.
    const shared = (owners: number[]) =>
      works
        .map(({ lines }, at) => `${owners.includes(at) ? `new ${at}\r\n`.repeat(lines) : `old ${at}\n`}= ${at}\n`)
        .join('');
    const w = workspace({ shared: shared([]) }, { git: true });
    for (const owner of works.keys()) writeFiles(w.at(`${owner}`), FILES);
    const branches = await Promise.all(turns.map((_, owner) => branchOf(w, `${owner}`)));
    const expected = [...branches, w].map(({ at }, owner) => {
      for (const edit of works[owner]?.edits ?? []) apply(at(`${owner}`), edit);
      writeFiles(at(''), { shared: shared([owner]) });
      return treeOf(at(`${owner}`));
    });
    for (const turn of turns) expect(await branches[turn]?.merge()).toHaveProperty('merged');
    for (const branch of branches) expect(await branch.merge()).toEqual({ merged: [] });
    expect([works.map((_, owner) => treeOf(w.at(`${owner}`))), w.text('shared')]).toEqual([
      expected,
      shared([0, 1, 2, 3]),
    ]);
    await w.snapshots.close();
  });
  await fc.assert(property, RUNS);
});

test('a conflict leaves the workspace untouched, and once caught up and resolved, both sides are the same', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.tuple(edits, edits), { minLength: 1, maxLength: 3 }),
    async (rounds) => {
      const w = workspace(FILES);
      const b = await branchOf(w);
      for (const [ours, theirs] of rounds) {
        for (const edit of ours) apply(b.workspace, edit);
        for (const edit of theirs) apply(w.dir, edit);
        const before = w.tree();
        const result = await b.merge();
        if ('conflicts' in result) expect(w.tree()).toEqual(before);
        expect((await b.catchUp()).length > 0).toBe('conflicts' in result);
        const marked = Object.entries(b.tree()).flatMap(([path, text]) => (text.includes('<<<<<<<') ? [path] : []));
        if (marked.length > 0) expect([await b.merge(), w.tree()]).toEqual([{ conflicts: marked.sort() }, before]);
        for (const path of marked) rmSync(b.at(path));
        expect(await b.merge()).toHaveProperty('merged');
        expect(w.tree()).toEqual(b.tree());
      }
      await w.snapshots.close();
    },
  );
  await fc.assert(property, { numRuns: RUNS.numRuns * 3 });
});

test('where lines conflict there are markers, and no line that either side added is lost', () => {
  const text = (...own: string[]) =>
    fc.tuple(fc.array(fc.constantFrom('a', 'b', 'c', ...own), { maxLength: 6 }), fc.constantFrom('', '\n'));
  const property = fc.property(text(), text('ours'), text('theirs'), (...texts) => {
    const [base, ours, theirs] = texts.map(([lines, end]) => Buffer.from(lines.join('\n') + end)) as [
      Buffer,
      Buffer,
      Buffer,
    ];
    const lines = withMarkers(base, ours, theirs).toString().split('\n');
    const own = (all: string[]) => all.filter((line) => line === 'ours' || line === 'theirs').sort();
    expect(own(lines)).toEqual(own(texts.flatMap(([all]) => all)));
    for (const line of lines)
      expect(line).toMatch(/^([abc]?|ours|theirs|=======|<{7} this worker|>{7} main workspace)$/);
    if ('bytes' in mergeLines(base, ours, theirs)) expect(lines).not.toContain('=======');
  });
  fc.assert(property, { numRuns: RUNS.numRuns * 40 });
});
