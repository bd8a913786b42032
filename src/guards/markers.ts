import { CONTINUE, type Guard } from '../core/guard.ts';

/** The model sees a marker where a secret is. Written back, the marker would destroy that secret. */
export function markerGuard(markerIn: (text: string) => string | undefined): Guard {
  return {
    beforeCall(call, effect) {
      // Parsed and written again, so that no escape in the JSON hides a marker.
      const marker =
        effect.type === 'read' ? undefined : markerIn(JSON.stringify(JSON.parse(call.arguments.trim() || '{}')));
      if (!marker) return CONTINUE;
      const advice = 'The file holds the real value. Edit around it without quoting it, or append to the file.';
      return {
        type: 'refuse',
        why: `${marker} stands for a secret that is hidden from you, so nothing ran. ${advice}`,
      };
    },
  };
}
