// How large a request may grow.
import type { Size } from './conversation.ts';
import type { Learnt } from './meter.ts';

/** Quality falls with length long before a million tokens, and GPT's price steps up at 272,000. */
const CAP = 200_000;
/** With its reply, this fits the 128,000 tokens that most hosted open models have. */
const CAP_IF_UNKNOWN = 96_000;
const MOST_FOR_REPLY = 32_000;
/** With less than this beyond what can never be dropped, there is no room for one call and its result. */
const LEAST_ROOM = 1000;

export interface Windows {
  /** By the user, who thereby also lifts the cap. */
  given?: number;
  /** The model's own, where known. */
  known?: number;
}

export interface Room {
  /** In the model's tokens. Infinity where unknown. */
  window: number;
  /** The size that requests are kept under, in estimated tokens. */
  limit: number;
  isTooSmall: boolean;
}

export function roomFor(
  { fixed, said }: Omit<Size, 'total'>,
  windows: Windows,
  learnt: Pick<Learnt, 'scale' | 'window'>,
): Room {
  const { given, known } = windows;
  const { scale } = learnt;
  const window = Math.min(given ?? Infinity, known ?? Infinity, learnt.window ?? Infinity);
  const cap = given ?? (known ? CAP : CAP_IF_UNKNOWN);
  const usual = Math.min(cap, window - Math.min(window / 4, MOST_FOR_REPLY)) / scale;
  // Where the prompt and the user's words take most of the usual size, the work shares what is left with the reply.
  const floor = fixed + said;
  const left = Math.max(LEAST_ROOM, window / scale - floor);
  const limit = Math.max(usual, floor + Math.min(left / 2, cap / 4));
  // Dense output raises the scale, and says nothing of the prompt's prose.
  return { window, limit, isTooSmall: floor * Math.min(1, scale) + LEAST_ROOM > window };
}

/** The window to go on with after a request was refused as too long. */
export function windowAfterOverflow({ fixed, said, total }: Size, scale: number, stated: number | undefined): number {
  if (stated && stated < total * scale) return stated;
  // The estimate was low, the reply's allowance counts, or the provider does not say. A guess never ends the run.
  return Math.ceil(Math.max(total * 0.9, fixed + said + 2 * LEAST_ROOM) * scale);
}
