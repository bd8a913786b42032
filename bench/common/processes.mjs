// What Linux says of processes. One that has gone counts as nothing.
import { readdirSync, readFileSync } from 'node:fs';

function ifThere(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const textOf = (pid, file) => ifThere(() => readFileSync(`/proc/${pid}/${file}`, 'latin1')) ?? '';

export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** A process and all below it. */
export function familyOf(pid) {
  const threads = ifThere(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  const children = threads.flatMap((thread) => textOf(pid, `task/${thread}/children`).match(/\d+/g) ?? []);
  return [pid, ...children.map(Number).flatMap(familyOf)];
}

const kibOf = (pid, file, field) => Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(textOf(pid, file))?.[1] ?? 0);

/** The most that it has had resident. A shared page counts in full. */
export const peakKibOf = (pid) => kibOf(pid, 'status', 'VmHWM');

/** What it has resident now. A shared page is divided among those that share it. */
export const proportionalKibOf = (pid) => kibOf(pid, 'smaps_rollup', 'Pss');

/** With that of the children which it has waited for. Linux counts in hundredths of a second. */
export const cpuMsOf = (pid) => 10 * sum(textOf(pid, 'stat').split(') ').at(-1).split(' ').slice(11, 15).map(Number));
