import type { RunEvent } from './events.ts';

/** What the run has been doing lately, for the guards that look for a lack of progress. */
export type Activity = readonly never[];

export const NO_ACTIVITY: Activity = [];

export const nextActivity = (activity: Activity, _event: RunEvent): Activity => activity;
