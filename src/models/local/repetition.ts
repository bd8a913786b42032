const MIN_REPEATS = 4;
const MAX_PERIOD = 256;

/**
 * Whether `tokens` ends in one passage, repeated at least four times and over at least `minLength` tokens.
 * Small models fall into such loops and never leave them. A sampling penalty would prevent that, but it would
 * also punish the exact copying that an edit depends on.
 */
export function endsInLoop(tokens: readonly number[], minLength: number): boolean {
  for (let period = 1; period <= MAX_PERIOD; period++) {
    const start = tokens.length - Math.max(minLength, period * MIN_REPEATS);
    if (start < 0) return false;
    let index = tokens.length - 1;
    while (index - period >= start && tokens[index] === tokens[index - period]) index--;
    if (index - period < start) return true;
  }
  return false;
}
