// Episodic memory: one line of JSON for each run that did some work.

import { asBuffer } from '../../core/encoding.ts';
import { listed } from '../../core/format.ts';
import { isObject, parseJson } from '../../core/json.ts';
import { isOfNewerFormat, STORED } from '../../core/stored-format.ts';
import type { Entry } from './entry.ts';
import { changeFile, readText } from './files.ts';
import { episodesFile, type Places } from './places.ts';

export interface Episode {
  run: string;
  date: string;
  task: string;
  outcome: string;
  files: string[];
  failures: Failure[];
}

export interface Failure {
  command: string;
  error: string;
  /** What was done before it passed. Absent if it never did. */
  fix?: string;
}

/** Each run rewrites the file, so the oldest make way. */
const MOST_EPISODES = 500;

/** A damaged line must not cost the others, so the file is never taken for binary. */
const asUtf8 = (bytes: Uint8Array) => asBuffer(bytes).toString().trim();

export function readEpisodes(places: Places, newest = Infinity): Entry[] {
  const entries: Entry[] = [];
  for (const line of readText(episodesFile(places), asUtf8).split('\n').slice(-newest)) {
    const episode = line && parseJson(line);
    if (isOfNewerFormat(episode) || !isEpisode(episode)) continue;
    const { run, date } = episode;
    entries.push({ id: run, kind: 'episode', scope: 'project', text: describe(episode), date, run });
  }
  return entries;
}

const isEpisode = (it: unknown): it is Episode =>
  isObject(it) &&
  typeof it.task === 'string' &&
  /^[\w-]{1,40} \d{4}-\d\d-\d\d$/.test(`${it.run} ${it.date}`) &&
  Array.isArray(it.files) &&
  Array.isArray(it.failures) &&
  it.failures.every(isObject);

function describe({ task, outcome, files, failures }: Episode): string {
  let text = `${task}\nOutcome: ${outcome}.${files.length ? ` Changed: ${listed(files, 8)}.` : ''}`;
  for (const { command, error, fix } of failures) {
    text += `\n\`${command}\` failed${error ? ` (${error})` : ''}, and ${fix ? `passed after ${fix}` : 'never passed'}.`;
  }
  return text;
}

/** Lines that this version cannot read stay as they are. */
const without = (file: string, runs: readonly string[]) =>
  file.split('\n').filter((line) => line.trim() && !runs.some((run) => line.includes(`"run":"${run}"`)));

const asFile = (lines: string[]) => lines.map((line) => `${line}\n`).join('');

/** In place of the run's earlier one. */
export const saveEpisode = (places: Places, episode: Episode) =>
  changeFile(
    episodesFile(places),
    (file) =>
      asFile([...without(file, [episode.run]), JSON.stringify({ ...STORED, ...episode })].slice(-MOST_EPISODES)),
    asUtf8,
  );

export const forgetEpisodes = (places: Places, runs: readonly string[]) =>
  changeFile(episodesFile(places), (file) => asFile(without(file, runs)), asUtf8);
