import { indentOf } from './lines.ts';

/**
 * Learns how the model's indentation maps to the file's, from lines that both have.
 * The function it returns gives undefined for an indentation that those lines leave in doubt.
 */
export function learnIndentation(typed: string[], actual: string[], replacement: string[]) {
  const known = new Map<string, string | undefined>();
  for (const [i, line] of typed.entries()) {
    if (!line.trim()) continue;
    const [from, to] = [indentOf(line), indentOf(actual[i] ?? '')];
    known.set(from, known.has(from) && known.get(from) !== to ? undefined : to);
  }
  const pairs = [...known].flatMap(([from, to]) => (to === undefined ? [] : [{ from, to }]));
  const step = indentStep(pairs, [...typed, ...replacement].filter((line) => line.trim()).map(indentOf));

  return (indent: string): string | undefined => {
    if (known.has(indent)) return known.get(indent);
    const distance = ({ from }: { from: string }) => Math.abs(indent.length - from.length);
    const [nearest] = pairs.toSorted((a, b) => distance(a) - distance(b));
    if (!nearest || !step) return undefined;
    const width = nearest.to.length + (indent.length - nearest.from.length) * step.scale;
    return Number.isInteger(width) && width >= 0 ? step.character.repeat(width) : undefined;
  };
}

/** Which character the file indents with, and how many of them stand for one of the model's. */
function indentStep(pairs: { from: string; to: string }[], typedIndents: string[]) {
  const [fileCharacters, typedCharacters] = [
    new Set(pairs.flatMap(({ to }) => [...to])),
    new Set(typedIndents.join('')),
  ];
  if (fileCharacters.size > 1 || typedCharacters.size > 1) return undefined;
  const [typedCharacter = ' '] = typedCharacters;
  const [character = typedCharacter] = fileCharacters;

  // The last two: a model often leaves out the indentation of the first line alone.
  const [a, b] = pairs.slice(-2);
  if (a && b) return { character, scale: (b.to.length - a.to.length) / (b.from.length - a.from.length) };
  if (character === typedCharacter) return { character, scale: 1 };
  return a?.from ? { character, scale: a.to.length / a.from.length } : undefined;
}
