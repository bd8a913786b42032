// The conversation unfolded, with the keys of `less`. It shows how things stood when it was opened.
import { decodeKittyPrintable, type KeyId, matchesKey } from '@earendil-works/pi-tui';
import { escapeRegExp } from '../../../core/format.ts';
import { clipTo, unstyled } from '../screen/width.ts';
import { renderEntries, TOP } from './entry.ts';
import { DOT, harmless, type Look } from './layout.ts';
import type { Entry } from './state.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: xterm's form of a character typed with Shift
const SHIFTED = /^\x1b\[27;2;(\d{2,5})~$/;

function typedIn(data: string): string {
  const shifted = SHIFTED.exec(data)?.[1];
  const text = shifted ? String.fromCodePoint(Number(shifted)) : (decodeKittyPrintable(data) ?? data);
  return /\p{Cc}/u.test(text) ? '' : text;
}

export function createPager(entries: Entry[], base: Omit<Look, 'width'>) {
  let rows: string[] = [];
  let [width, height, top] = [0, 1, Number.POSITIVE_INFINITY];
  let query = '';
  let isTyping = false;
  let found: number | 'nothing' | undefined;

  const lastTop = () => Math.max(0, rows.length - height);
  const matches = (row: string) => query !== '' && unstyled(row).toLowerCase().includes(query.toLowerCase());

  /** Goes round at the ends. */
  function search(step: 1 | -1): void {
    const from = typeof found === 'number' ? found : top - step;
    found = 'nothing';
    for (let tried = 1; tried <= rows.length; tried++) {
      const at = (from + step * tried + 2 * rows.length) % rows.length;
      if (!matches(rows[at] ?? '')) continue;
      [found, top] = [at, at - Math.floor(height / 3)];
      return;
    }
  }

  function withMatches(row: string): string {
    if (isTyping || !matches(row)) return row;
    return unstyled(row).replace(new RegExp(escapeRegExp(query), 'gi'), base.styles.inverse);
  }

  function footer(): string {
    if (isTyping) return `/${query}${base.styles.inverse(' ')}`;
    const place = `${Math.min(rows.length, top + 1)}-${Math.min(rows.length, top + height)} of ${rows.length}`;
    const keys =
      found === 'nothing' ? [`"${query}" is not here`] : ['↑↓ scroll', query ? 'n/N next/previous' : '/ search'];
    return base.styles.inverse(` ${['q to close', ...keys, place].join(DOT)} `);
  }

  function render(size: { columns: number; rows: number }): string[] {
    if (size.columns !== width) {
      const share = top >= lastTop() ? Number.POSITIVE_INFINITY : top / rows.length;
      [width, found] = [size.columns, undefined];
      [rows] = renderEntries(entries, TOP, { ...base, width });
      top = Math.floor(share * (rows.length || 1));
    }
    height = Math.max(1, size.rows - 1);
    top = Math.max(0, Math.min(top, lastTop()));
    const shown = Array.from({ length: height }, (_, index) => withMatches(rows[top + index] ?? ''));
    return [...shown, clipTo(footer(), width)].slice(0, size.rows);
  }

  /** False for a key that closes it. */
  function handleKey(data: string): boolean {
    const typed = typedIn(data);
    const is = (...keys: string[]) =>
      keys.some((key) => (key.length > 1 ? matchesKey(data, key as KeyId) : key === typed));
    if (isTyping) {
      if (is('escape', 'ctrl+c')) [query, isTyping] = ['', false];
      else if (is('backspace')) query = [...query].slice(0, -1).join('');
      else if (is('enter')) {
        isTyping = false;
        if (query) search(1);
      } else query += harmless(typed);
      return true;
    }
    if (is('q', 'escape', 'ctrl+c', base.keyFor('expand'))) return false;
    if (is('/')) [query, isTyping, found] = ['', true, undefined];
    if (is('n', 'N') && query) search(is('n') ? 1 : -1);
    const moves: [keys: string[], by: number][] = [
      [['up', 'k'], -1],
      [['down', 'j', 'enter'], 1],
      [['pageUp', 'b', 'ctrl+b'], -height],
      [['pageDown', 'space', 'f', 'ctrl+f'], height],
      [['u', 'ctrl+u'], -Math.ceil(height / 2)],
      [['d', 'ctrl+d'], Math.ceil(height / 2)],
      [['home', 'g'], -rows.length],
      [['end', 'G'], rows.length],
    ];
    const by = moves.find(([keys]) => is(...keys))?.[1];
    if (by) [top, found] = [Math.max(0, Math.min(top + by, lastTop())), undefined];
    return true;
  }

  return { render, handleKey };
}
