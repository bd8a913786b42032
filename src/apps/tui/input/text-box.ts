// biome-ignore-all lint/suspicious/noControlCharactersInRegex: the editor draws with them
// Text that can be edited. pi-tui's editor moves, deletes, yanks, undoes and wraps; all else is done around it.
import { CURSOR_MARKER, Editor, type EditorTheme, type TUI } from '@earendil-works/pi-tui';
import { fit } from './list.ts';
import { cleaned, type Input } from './sequences.ts';

/** The editor turns tabs into spaces, which would spoil a Makefile. Unicode keeps this one for a program's own use. */
const TAB = '\ufdd0';
const DRAWN_CURSOR = /\x1b\[7m(.*?)\x1b\[0m/;
/** So tall that the editor never scrolls. It asks nothing else of a screen. */
const SCREEN = { terminal: { rows: 1e6 }, requestRender() {} } as unknown as TUI;

export function createTextBox(initial = '') {
  const editor = new Editor(SCREEN, { borderColor: String } as unknown as EditorTheme);
  editor.focused = true;
  editor.disableSubmit = true;
  const inward = (text: string) => cleaned(text).replaceAll('\t', TAB);
  const outward = (text: string) => text.replaceAll(TAB, '\t');
  const insert = (text: string) => editor.insertTextAtCursor(inward(text));
  let top = 0;
  editor.setText(inward(initial));

  return {
    text: () => outward(editor.getText()),
    set: (text: string) => editor.setText(inward(text)),
    insert,
    /** The cursor's line, as far as the cursor. */
    before(): string {
      const { line, col } = editor.getCursor();
      return outward(editor.getLines()[line]?.slice(0, col) ?? '');
    },
    /** Replaces so many code units before the cursor, on its line. */
    replaceBefore(length: number, text: string): void {
      const start = Math.max(0, editor.getCursor().col - length);
      while (editor.getCursor().col > start) editor.handleInput('\x7f');
      insert(text);
    },
    /** For Up and Down to bring back. */
    remember: (text: string) => editor.addToHistory(inward(text)),
    handle(input: Input): void {
      if (input.type === 'paste') insert(input.text);
      else if (input.type === 'text') editor.handleInput(inward(input.text));
      else if (input.name && !/enter$|^ctrl\+j$/.test(input.name)) editor.handleInput(input.data);
    },
    /** The lines around the cursor, and how many more there are above and below. */
    draw(prompt: string, width: number, room: number): { lines: string[]; above: number; below: number } {
      const margin = width >= 8 ? 2 : 0;
      // In less than three columns, the editor would try for ever to break a wide character.
      const all = editor.render(Math.max(3, width - margin)).slice(1, -1);
      const cursor = all.findIndex((line) => line.includes(CURSOR_MARKER));
      top = Math.max(0, Math.min(Math.max(top, cursor - room + 1), cursor, all.length - room));
      const lines = all.slice(top, top + room).map((line, i) => {
        const text = line.replace(DRAWN_CURSOR, '$1').replaceAll(TAB, '→').trimEnd();
        return fit(margin ? `${top + i === 0 ? prompt : ' '} ${text}` : text, width);
      });
      return { lines, above: top, below: all.length - top - lines.length };
    },
  };
}
