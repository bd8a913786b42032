import { expect, test } from 'vitest';
import { encodeTree, type TreeEntry, treesIn } from '../../src/workspace/store/trees.ts';

/** A store whose snapshot `n` is one folder of `size` files, of which only the first differs from the others'. */
function versionsOfFolder(size: number) {
  const reads: string[] = [];
  const fileAt = (n: number, id: string): [string, TreeEntry] => [`f${n}`, { kind: 'file', mode: 0o644, id }];
  function get(id: string) {
    reads.push(id);
    return encodeTree(Array.from({ length: size }, (_, n) => fileAt(n, n ? 'same' : id)));
  }
  return { reads, trees: treesIn({ get } as any) };
}

test.each([100, 5000])('old listings of %i files are let go, and none is read twice while it is in use', (size) => {
  const { reads, trees } = versionsOfFolder(size);
  const ids = Array.from({ length: size > 1000 ? 12 : 50 }, (_, n) => `v${n}`);
  for (const [n, id] of ids.slice(1).entries()) {
    expect([...trees.compare(ids[n], id)]).toMatchObject([{ path: 'f0', before: { id: ids[n] }, after: { id } }]);
  }
  expect(reads).toEqual(ids);
  expect(trees.find('v0', 'f0')).toMatchObject({ id: 'v0' });
  expect(reads).toEqual([...ids, 'v0']);
});
