// Large pastes and images, which a marker stands for in the draft.
import { basename } from 'node:path';
import type { Image, Said } from '../../../core/messages.ts';
import { cleaned } from './sequences.ts';

const MARKER = /\[(?:paste|image) #\d+[^[\]\n]*\]/g;
const IMAGE_MARKER = /\[image #\d+[^[\]\n]*\]/g;

export function createAttachments() {
  const known = new Map<string, string | Image>();

  function add(kind: string, about: string, content: string | Image): string {
    const marker = `[${kind} #${known.size + 1}${about && ` ${about}`}]`;
    known.set(marker, content);
    return marker;
  }

  const lineCount = (text: string) => text.trimEnd().split('\n').length;
  const collapse = (text: string) =>
    add('paste', lineCount(text) > 1 ? `${lineCount(text)} lines` : `${text.length} characters`, text);
  const addImage = (path: string, image: Image) =>
    add('image', cleaned(basename(path)).replace(/[[\]\s]+/g, '_'), image);

  return {
    addImage,
    /** What goes into the draft for a paste. */
    forPaste: (text: string) => (text.length > 1000 || lineCount(text) > 10 ? collapse(text) : text),
    /** What goes into the draft for a whole message. It stays open to editing unless that would be slow. */
    forDraft({ text, images = [] }: Said): string {
      const left = [...images];
      const marked = text.replace(IMAGE_MARKER, (old) => {
        const image = left.shift();
        return !image || known.get(old) === image ? old : addImage('', image);
      });
      const isLarge = marked.length > 20_000 || marked.split('\n').some((line) => line.length > 2000);
      const body = isLarge ? collapse(marked) : cleaned(marked);
      return [body, ...left.map((image) => addImage('', image))].filter(Boolean).join(' ');
    },
    /** With pastes in full. An image's marker stays, so that the words can refer to it. */
    expand(draft: string): Said {
      const text = draft.replace(MARKER, (marker) => {
        const content = known.get(marker);
        return typeof content === 'string' ? content : marker;
      });
      const found = [...new Set(text.match(IMAGE_MARKER))].map((marker) => known.get(marker));
      const images = found.filter((content) => typeof content === 'object');
      return images.length ? { text, images } : { text };
    },
    /** A marker means nothing to a later conversation. */
    without: (draft: string) => draft.replace(MARKER, (marker) => (known.has(marker) ? '' : marker)).trim(),
    /** The marker that `text` ends in. */
    markerEnding: (text: string) => [...known.keys()].find((marker) => text.endsWith(marker)),
  };
}
