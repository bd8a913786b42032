import { indentOf } from './lines.ts';

/** One line's indentation as the model typed it, and as the file has it. */
type Pair = { from: string; to: string };

/**
 * Learns how the model's indentation maps to the file's, from lines that both have.
 * The function it returns gives undefined for an indentation that those lines leave in doubt.
 */
export function learnIndentation(typed: string[], actual: string[], replacement: string[]) {
  const seen = typed.flatMap((line, i) =>
    line.trim() ? [{ from: indentOf(line), to: indentOf(actual[i] ?? '') }] : [],
  );
  if (omitsFirstIndent(seen)) seen[0] = { from: '', to: '' };
  const known = new Map<string, string | undefined>();
  for (const { from, to } of seen) known.set(from, known.has(from) && known.get(from) !== to ? undefined : to);
  const pairs = [...known].flatMap(([from, to]) => (to === undefined ? [] : [{ from, to }]));
  const step = indentStep(pairs, [...typed, ...replacement].filter((line) => line.trim()).map(indentOf));

  return (indent: string): string | undefined => {
    if (known.has(indent)) return known.get(indent);
    const distance = ({ from }: Pair) => Math.abs(indent.length - from.length);
    const [nearest] = pairs.toSorted((a, b) => distance(a) - distance(b));
    if (!nearest || !step || !(step.scale > 0)) return undefined;
    const width = nearest.to.length + (indent.length - nearest.from.length) * step.scale;
    return Number.isInteger(width) && width >= 0 ? step.character.repeat(width) : undefined;
  };
}

/** A model often starts quoting at the first word. That is not the same as typing a whole block flush left. */
function omitsFirstIndent([first, ...rest]: Pair[]): boolean {
  if (!first || first.from || !first.to || rest.length === 0) return false;
  const width = (indent: string) => indent.replaceAll('\t', '    ').length;
  const onlySeemsDeeper = ({ from, to }: Pair) => from !== '' && width(to) <= width(first.to);
  return rest.some(onlySeemsDeeper) || rest.every(({ from, to }) => width(from) === width(to));
}

/** Which character the file indents with, and how many of them stand for one of the model's. */
function indentStep(pairs: Pair[], typedIndents: string[]) {
  const [fileCharacters, typedCharacters] = [
    new Set(pairs.flatMap(({ to }) => [...to])),
    new Set(typedIndents.join('')),
  ];
  if (fileCharacters.size > 1 || typedCharacters.size > 1) return undefined;
  const [typedCharacter = ' '] = typedCharacters;
  const [character = typedCharacter] = fileCharacters;

  const [a, b] = pairs.slice(-2);
  if (a && b) return { character, scale: (b.to.length - a.to.length) / (b.from.length - a.from.length) };
  if (character === typedCharacter) return { character, scale: 1 };
  return a?.from ? { character, scale: a.to.length / a.from.length } : undefined;
}
