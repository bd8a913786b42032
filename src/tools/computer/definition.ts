// What the model is told of the tool. A display has only a part of a browser's actions.
import type { JsonObject } from '../../core/json.ts';
import { type Action, SCREEN_SIZE, type ScreenKind } from '../../core/screen.ts';

const MOST_WAIT_SECONDS = 30;

const POINTING = ['click', 'double_click', 'right_click', 'hover'] as const;
const ON_BOTH: Action['action'][] = ['look', 'screenshot', ...POINTING, 'type', 'key', 'scroll', 'wait'];
const IN_BROWSER: Action['action'][] = ['open', 'select', 'upload', 'resize', 'back', 'reload', 'close'];

const words = (description: string) => ({ type: 'string', maxLength: 20_000, description });
const whole = (minimum: number, maximum: number) => ({ type: 'integer', minimum, maximum });
const SIZE = `${SCREEN_SIZE.width}x${SCREEN_SIZE.height}`;

export const DESCRIPTIONS: Record<ScreenKind, string> = {
  browser:
    `Use a browser (${SIZE}) that reaches what commands reach, such as a background job's server on localhost. ` +
    'Each action gives the accessibility tree and new errors, and only screenshot gives an image. ' +
    'Aim with a ref from the latest tree, or with x and y.',
  display:
    `Use a virtual screen (${SIZE}), on which your commands open their windows: start them in the background. ` +
    'Keys go to the window under the pointer. Each action lists the windows, and only screenshot gives an image.',
};

export function schemaFor(kind: ScreenKind): JsonObject {
  const isBrowser = kind === 'browser';
  const properties = {
    action: { type: 'string', enum: [...ON_BOTH, ...(isBrowser ? IN_BROWSER : [])] },
    x: whole(0, 10_000),
    y: whole(0, 10_000),
    text: words(isBrowser ? "To type (with ref, it replaces the field's value), or to wait for" : 'To type'),
    keys: words('For key, such as "Enter" or "Control+a Delete"'),
    direction: { type: 'string', enum: ['up', 'down', 'left', 'right'] },
    pixels: { ...whole(1, 20_000), description: 'To scroll' },
    seconds: { type: 'number', minimum: 0, maximum: MOST_WAIT_SECONDS },
    ...(isBrowser && {
      url: words('To open'),
      ref: { type: 'string', description: 'Such as e5' },
      options: { type: 'array', items: { type: 'string' }, description: 'Labels or values to select' },
      path: words('The file to upload through the input or button at ref'),
      // Providers refuse larger images once a request has many.
      width: whole(200, 2000),
      height: whole(200, 2000),
      offset: { ...whole(1, 1_000_000), description: "For look: the tree's first line to show" },
      answer: words('Accepts a dialog that the action opens, with this text for a prompt. Default: dismiss'),
    }),
  };
  return { type: 'object', properties, required: ['action'], additionalProperties: false };
}
