// The listings that were used lately. They are bounded by their entries, since one listing may have 100,000.

const SMALLEST_GENERATION = 2000;
/** A comparison goes back and forth between versions of a folder, so several must fit, however large it is. */
const VERSIONS = 4;

/** Two generations: when the younger is full, what has not been used since it began is dropped. */
export function treeCache<Tree extends { size: number }>() {
  let [young, old] = [new Map<string, Tree>(), new Map<string, Tree>()];
  let [entries, room] = [0, SMALLEST_GENERATION];

  function set(id: string, tree: Tree): void {
    const weight = tree.size + 1;
    room = Math.max(room, VERSIONS * weight);
    if (entries + weight > room) [old, young, entries] = [young, new Map(), 0];
    young.set(id, tree);
    entries += weight;
  }

  function get(id: string): Tree | undefined {
    const tree = young.get(id) ?? old.get(id);
    if (tree && !young.has(id)) set(id, tree);
    return tree;
  }

  return { get, set };
}
