import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentDiff } from '../../src/workspace/changes/agent-diff.ts';
import { treeOf, workspace } from './support.ts';

test('git apply turns the old files into the new', async () => {
  const w = workspace({
    crlf: 'a\r\nb\rc\r\n',
    bare: 'a\nb',
    gone: 'x',
    run: '',
    swap: '1\n',
    'a b': '1\n',
    emptied: '1\n',
    dir: '',
  });
  w.sh('ln -s crlf link; seq 50 > long; touch nothing; cp -a . ../copy');
  await w.agent(String.raw`sed -i s/a/A/ crlf; echo c >> bare; rm gone swap nothing dir; chmod +x run; ln -s run swap
    ln -sfn bare link; echo 2 >> 'a b'; : > emptied; touch 'new empty'; sed -i '2d;40s/$/x/' long; mkdir dir
    printf '\xef\xbb\xbf-- é' | tee dir/x $'odd\xff"\n\\' é`);
  const diffs = await agentDiff(w.snapshots, w.history);
  writeFileSync(join(w.base, 'patch'), diffs.map(({ patch }) => patch).join(''));
  w.sh('cd ../copy; git apply --whitespace=nowarn ../patch');
  expect(treeOf(join(w.base, 'copy'))).toEqual(w.tree());
  expect(diffs).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ path: 'long', status: 'modified', added: 1, removed: 2 }),
      expect.objectContaining({ path: 'gone', status: 'deleted', added: 0, removed: 1 }),
      expect.objectContaining({ path: 'é', status: 'added', added: 1, removed: 0 }),
    ]),
  );
});

test('names binary files, and shows a mode that git has no word for', async () => {
  const w = workspace({ key: '' });
  await w.agent(String.raw`printf '\0' > bin; chmod 600 key`);
  expect((await agentDiff(w.snapshots, w.history)).map(({ patch }) => patch)).toEqual([
    'diff --git a/bin b/bin\nnew file mode 100644\nBinary files /dev/null and b/bin differ\n',
    'diff --git a/key b/key\nold mode 100644\nnew mode 100600\n',
  ]);
});

test("leaves out others' edits, even on the agent's lines", async () => {
  const w = workspace({ apart: 'a\nb\nc\n', same: 'a\n' });
  await w.agent('sed -i s/a/A/ apart same');
  w.sh('sed -i s/b/mine/ apart; echo mine > same; touch other');
  await w.agent('sed -i s/c/C/ apart; echo last > same');
  const changed = (await agentDiff(w.snapshots, w.history)).map(({ patch }) => patch.match(/^[+-]\w+$/gm));
  expect(changed).toEqual([
    ['-a', '+A', '-c', '+C'],
    ['-a', '+A', '-mine', '+last'],
  ]);
});
