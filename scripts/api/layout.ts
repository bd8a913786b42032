// One member to a line and all in order, so that a diff shows just what changed.
export const indented = (text: string) => text.replace(/^/gm, '  ');

/** The tag comes first, and so orders the members of a union. */
export function objectOf(members: string[]): string {
  const keyOf = (member: string) => member.replace(/^readonly /, '').replace(/^type:/, '');
  const ordered = members.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  return members.length ? `{\n${indented(ordered.join('\n'))}\n}` : '{}';
}

export const unionOf = (parts: string[]) => [...new Set(parts)].sort().join(' | ');

export const listOf = (item: string) => (/ \| | => /.test(item.replace(/^ .*/gm, '')) ? `(${item})[]` : `${item}[]`);
