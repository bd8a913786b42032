import type { Activity } from './activity.ts';

/** How the model can end a run that it cannot finish. `--tools` may have left out the tool for that. */
export const wayOut = ({ canStop }: Activity) =>
  canStop ? 'call stop to give up or to ask the user' : 'say in your final answer that you could not finish';
