/** " Did you mean …?" for a likely misspelling of one of the known words, and otherwise nothing. */
export function didYouMean(word: string, known: readonly string[]): string {
  const plain = (text: string) => text.toLowerCase().replace(/[^a-z0-9]/g, '');
  const typed = plain(word).slice(0, 64);
  const [best] = known
    .map((candidate) => ({ candidate, cost: editDistance(typed, plain(candidate)) }))
    .sort((a, b) => a.cost - b.cost);
  return best && best.cost <= Math.min(2, typed.length / 2) ? ` Did you mean ${best.candidate}?` : '';
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (const [i, letter] of [...a].entries()) {
    const next = [i + 1];
    for (const [j, other] of [...b].entries()) {
      next.push(Math.min((row[j] ?? 0) + (letter === other ? 0 : 1), (row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1));
    }
    row = next;
  }
  return row.at(-1) ?? 0;
}
