// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are this file's subject

/** Colours and cursor moves; titles and links; the short escapes. None reaches past the end of a line. */
const ESCAPES = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]/g;
/** Going to the first column starts the line again, as a carriage return does. */
const TO_LINE_START = /\x1b\[[01]?G/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f]/g;

/** What a terminal would have been left showing, line for line, without colours or redrawn progress. */
export function plainText(output: string): string {
  const text = output.replace(TO_LINE_START, '\r').replace(ESCAPES, '');
  const settled = /[\r\x08]/.test(text) ? text.split('\n').map(lastDrawn).join('\n') : text;
  return settled.replace(CONTROLS, '');
}

function lastDrawn(line: string): string {
  const drawn = line.split('\r').findLast((part) => part !== '') ?? '';
  if (!drawn.includes('\b')) return drawn;
  const characters: string[] = [];
  for (const character of drawn) {
    if (character === '\b') characters.pop();
    else characters.push(character);
  }
  return characters.join('');
}
