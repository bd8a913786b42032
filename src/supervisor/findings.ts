const TALLY = /\b\d+ (error|warning|problem|issue|failure)s?\b/i;

/** Line numbers move with every edit, and counts and timings with every run. */
const shapeOf = (line: string) =>
  line
    .trim()
    .replace(/\d+(\.\d+)?/g, '0')
    .replace(/\s+/g, ' ');

/** The lines of `now` that none of the `earlier` outputs has, each under the heading that says where it belongs. */
export function newFindings(earlier: readonly string[], now: string): string {
  const lines = now.split('\n').filter((line) => line.trim());
  const matches = earlier.map((output) => matchedIn(output, lines));
  const shown: string[] = [];
  let heading: string | undefined;
  for (const [index, line] of lines.entries()) {
    const isNew = !matches.some((matched) => matched[index]);
    if (!/^\s/.test(line)) heading = isNew ? undefined : line;
    if (!isNew) continue;
    shown.push(...(heading === undefined ? [] : [heading]), line);
    heading = undefined;
  }
  // That "2 errors" has become "1 error" is no finding.
  return earlier.length > 0 && shown.every((line) => TALLY.test(line)) ? '' : shown.join('\n');
}

/** Each line of `output` stands for one of `lines` at most. */
function matchedIn(output: string, lines: readonly string[]): boolean[] {
  const unmatched = new Map<string, string[]>();
  for (const line of output.split('\n')) {
    const alike = unmatched.get(shapeOf(line));
    if (alike) alike.push(line);
    else unmatched.set(shapeOf(line), [line]);
  }
  // Exact matches first, so that of two alike findings the one that is really new is shown.
  const isExact = lines.map((line) => {
    const alike = unmatched.get(shapeOf(line)) ?? [];
    const at = alike.indexOf(line);
    return at >= 0 && alike.splice(at, 1).length > 0;
  });
  return lines.map((line, index) => isExact[index] || unmatched.get(shapeOf(line))?.pop() !== undefined);
}
