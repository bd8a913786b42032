import { ANY_STUB } from '../core/compaction.ts';
import { CONTINUE, type Guard } from '../core/guard.ts';

/** The model sees a marker in place of a secret, or of text that was compacted away. Written back, it would destroy that. */
export function markerGuard(markerIn: (text: string) => string | undefined): Guard {
  return {
    beforeCall(call, effect) {
      if (effect.type === 'read') return CONTINUE;
      // Parsed and written again, so that no escape in the JSON hides a marker.
      const written = JSON.stringify(JSON.parse(call.arguments.trim() || '{}'));
      const [marker, stub] = [markerIn(written), ANY_STUB.exec(written)?.[0]];
      if (stub)
        return {
          type: 'refuse',
          why: `${stub} stands for text that you cannot see now, so nothing ran. Read it first.`,
        };
      if (!marker) return CONTINUE;
      const advice = 'The file holds the real value. Edit around it without quoting it, or append to the file.';
      return {
        type: 'refuse',
        why: `${marker} stands for a secret that is hidden from you, so nothing ran. ${advice}`,
      };
    },
  };
}
