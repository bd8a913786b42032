// The keys that leave the prompt for a while.
import type { Variables } from '../../../core/folders.ts';
import { sleep } from '../../../core/timing.ts';
import type { Display } from '../display.ts';
import type { Styles } from '../style.ts';
import type { Composer } from './composer.ts';
import type { Focus } from './focus.ts';
import type { History } from './history.ts';
import type { Keymap } from './keybindings.ts';
import type { Detour } from './prompt-keys.ts';
import { menuLayer } from './questions.ts';

interface Parts {
  display: Display;
  focus: Focus;
  composer: Composer;
  history: History;
  keymap: Keymap;
  styles: Styles;
  env: Variables;
  /** Aborted as Pawl ends. */
  signal: AbortSignal;
}

export function createDetours({ display, focus, composer, history, keymap, styles, env, signal }: Parts) {
  const { attachments, box } = composer;
  let isAway = false;

  /** Hands the terminal over. A decision that comes meanwhile waits. */
  async function away<Result>(work: () => Promise<Result>): Promise<Result> {
    const back = new AbortController();
    void focus.open(() => ({ handle() {} }), back.signal);
    isAway = true;
    try {
      return await display.suspended(work);
    } finally {
      isAway = false;
      back.abort();
    }
  }

  const edit = (text: string, name?: string) =>
    away(async () => (await import('../../common/external-editor.ts')).editExternally(text, env, signal, name));

  const detours: Record<Detour, () => Promise<void>> = {
    async expand() {
      const pager = display.openPager();
      await focus.open(
        (close) => ({
          handle(input) {
            if (input.type === 'paste') return;
            const keys = input.type === 'key' ? [input.data] : [...input.text];
            const isToggled = keymap.actionOf(input) === 'expand';
            if (isToggled) pager.close();
            if (isToggled || !keys.every((key) => pager.handleKey(key))) close();
          },
        }),
        signal,
      );
    },
    async searchHistory() {
      const options = history.entries().map((value) => ({ value, label: value }));
      const menu = { title: 'Earlier messages', options: options.reverse() };
      const nextKey = keymap.keyFor('searchHistory');
      const found = await focus.open<string>((close) => menuLayer(menu, styles, close, nextKey), signal);
      if (found !== undefined) composer.set(found);
    },
    async externalEditor() {
      const draft = attachments.expand(box.text()).text;
      const { text, problem } = await edit(draft);
      if (text !== draft) composer.set(attachments.forDraft({ text }));
      if (problem) display.print({ type: 'warning', text: `${problem} Your draft is kept.` });
    },
    async pasteImage() {
      const image = await (await import('./clipboard.ts')).clipboardImage(env);
      box.insert(`${attachments.addImage('', image)} `);
    },
    suspend: () =>
      away(async () => {
        // The whole job, as the terminal would: a launcher such as npx must stop too, or the shell keeps waiting.
        process.kill(0, 'SIGTSTP');
        await sleep(20);
      }),
  };

  const redrawing = Object.entries(detours).map(([name, run]) => [name, () => run().finally(() => display.redraw())]);
  return { detours: Object.fromEntries(redrawing) as typeof detours, edit, isAway: () => isAway };
}
