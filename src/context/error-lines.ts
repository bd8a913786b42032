import { asBuffer, fromUtf8 } from '../core/encoding.ts';
import { plainText } from './plain-text.ts';

export interface NumberedLine {
  number: number;
  text: string;
}

const TROUBLE =
  /Error|Exception|ERROR|ERR!|FAIL|FATAL|Fatal|Failed|Traceback|not ok|error\b|fatal\b|failed\b|panic|Segmentation fault|undefined reference|command not found|Permission denied|No such file|\d failing|^E {3}|\xe2\x9c[\x96\x97\x98]/gm;
/** Passing tests often have such words in their names. */
const PASSING = /^\s*(?:ok\b|[✓✔√]|PASS|# Subtest|=== RUN|--- PASS)|(?:\.\.\. ok|PASSED)\b/;

const LINE_BYTES = 400;
const MAX_KEPT = 2000;
/** Lines that differ only in their numbers must not crowd out the one that is different. */
const MAX_ALIKE = 10;
/** A flood in which every line matches stops being searched. */
const MAX_MATCHES = 200_000;

/** Counts the lines of a stream and remembers those that look like errors, in bounded memory. */
export function createErrorScanner() {
  const found: NumberedLine[] = [];
  const alike = new Map<string, number>();
  let newlines = 0;
  let matches = 0;
  /** The end of the unfinished last line. Bytes are read as Latin-1, which is quick and cannot split a character. */
  let unfinished = '';

  function consider(number: number, bytes: string): void {
    const text = plainText(fromUtf8(bytes)).trimEnd();
    if (PASSING.test(text)) return;
    const shape = text.replace(/\d+/g, '0');
    const times = (alike.get(shape) ?? 0) + 1;
    alike.set(shape, times);
    if (times <= MAX_ALIKE) found.push({ number, text });
  }

  function push(chunk: Uint8Array): void {
    const text = unfinished + asBuffer(chunk).toString('latin1');
    const finished = text.lastIndexOf('\n') + 1;
    let counted = 0;
    const countTo = (end: number) => {
      for (; counted < end; counted++) if (text.charCodeAt(counted) === 10) newlines++;
    };
    TROUBLE.lastIndex = 0;
    while (found.length < MAX_KEPT && matches < MAX_MATCHES) {
      const at = TROUBLE.exec(text)?.index ?? finished;
      if (at >= finished) break;
      matches++;
      countTo(at);
      const start = Math.max(text.lastIndexOf('\n', at) + 1, at - LINE_BYTES / 2);
      const end = text.indexOf('\n', at);
      consider(newlines + 1, text.slice(start, Math.min(end, start + LINE_BYTES)));
      TROUBLE.lastIndex = end;
    }
    countTo(finished);
    unfinished = text.slice(Math.max(finished, text.length - 4096));
  }

  return { push, found, lineCount: () => newlines + (unfinished ? 1 : 0) };
}
