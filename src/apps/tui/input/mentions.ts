// Files that a message names: `@path`, `@"a path"`, or an image that was dragged in.

import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { imageFrom } from '../../../agent/chat/images.ts';
import { attempt, usageError } from '../../../core/errors.ts';
import { withHome } from '../../../core/folders.ts';
import { escaped, formatBytes, MIB } from '../../../core/format.ts';
import { parseJson } from '../../../core/json.ts';
import type { Image } from '../../../core/messages.ts';

export interface Places {
  workspace: string;
  home: string;
}

const MENTION = /(?<=^|[\s(])@(?:("(?:[^"\\\n]|\\.)+")|(\S+))/g;
const IMAGE_NAME = /\.(?:png|jpe?g|gif|webp)$/i;
export const MAX_IMAGE_FILE_BYTES = 64 * MIB;

/** How a path is written in the draft. */
export function mentionOf(path: string): string {
  if (!/[\s"\p{C}]/u.test(path)) return `@${path}`;
  return `@${JSON.stringify(path).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, escaped)}`;
}

const absolute = (path: string, { workspace, home }: Places) => resolve(workspace, withHome(path, home));
const statOf = (path: string, places: Places) => attempt(() => statSync(absolute(path, places)));

/** Undefined where the path names no image. Throws where it names one that cannot be sent. */
export function imageAt(path: string, places: Places): Image | undefined {
  const stats = IMAGE_NAME.test(path) ? statOf(path, places) : undefined;
  if (!stats?.isFile()) return undefined;
  if (stats.size > MAX_IMAGE_FILE_BYTES)
    throw usageError(`${path} is ${formatBytes(stats.size)}, which is too large to send. Scale it down.`);
  return imageFrom(path, readFileSync(absolute(path, places)));
}

/** Each mention becomes its path, and brings its image if it is one. An `@` that names no file is left alone. */
export function resolveMentions(draft: string, places: Places): { text: string; images: Image[] } {
  const images = new Map<string, Image>();
  const text = draft.replace(MENTION, (mention, quoted: string | undefined, bare: string) => {
    const paths = quoted ? [String(parseJson(quoted) ?? quoted)] : [bare, bare.replace(/(?::\d+)*[.,;:!?)]*$/, '')];
    // A folder needs its slash, since `@test` is as likely to be code.
    const path = paths.find((name) => statOf(name, places)?.isFile() || (name.includes('/') && statOf(name, places)));
    if (!path) return mention;
    const image = imageAt(path, places);
    if (image) images.set(path, image);
    return mention.slice(1);
  });
  return { text, images: [...images.values()] };
}

/** The images of a paste that is nothing but their paths, however the terminal quoted them. */
export function draggedImages(paste: string, places: Places): { path: string; image: Image }[] {
  const whole = paste.trim();
  if (whole.length > 4096 || !IMAGE_NAME.test(whole.replace(/['"]$/, ''))) return [];
  const words = whole.match(/(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+/g) ?? [];
  const unquoted = words.map((word) => word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, '$1$2$3'));
  for (const names of [[whole], unquoted]) {
    const found = names.flatMap((name) => {
      const path = name.startsWith('file://') ? (attempt(() => fileURLToPath(name)) ?? name) : name;
      const image = imageAt(path, places);
      return image ? [{ path, image }] : [];
    });
    if (found.length === names.length) return found;
  }
  return [];
}
