// Measures memory's search: how often it finds the right note, and how long it takes. docs/memory.md has the method.
// Its argument is an embedding model, such as local/FILE.gguf or openai-compatible/NAME@URL.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { median } from './common/figures.mjs';
import { BUNDLES, bundleSource } from './common/source.mjs';

const MANY = 10_000;
const FRESH_RUNS = 15;
const bundle = join(BUNDLES, 'bench-memory.mjs');
const isChild = process.argv[2] === '--fresh';
const [named, root = mkdtempSync(join(tmpdir(), 'pawl-bench-memory-')), freshQuery] = process.argv.slice(
  isChild ? 3 : 2,
);

const PARTS = ['meaning', 'note-format', 'places', 'run-memory'].map((name) => `src/extensions/memory/${name}.ts`);
if (!isChild) await bundleSource([...PARTS, 'src/models/embeddings/create-embedder.ts'], bundle);
const { createEmbedder, formatNote, notesFile, openMeaning, placesOf, runMemory } = await import(bundle);
const { signal } = new AbortController();
const redact = (text) => text;
const idOf = (n) => String(n).padStart(8, '0');

function warn(message) {
  throw new Error(message);
}

function linesOf(name) {
  const lines = readFileSync(join(import.meta.dirname, 'memory', name), 'utf8').split('\n');
  return lines.filter((line) => line && !line.startsWith('#'));
}

function store(project, texts) {
  const places = placesOf(root, project);
  mkdirSync(places.project, { recursive: true });
  const items = texts.map((text, n) =>
    formatNote({ id: idOf(n), text, date: '2026-01-01', run: '20260101-000000-abcdef' }),
  );
  writeFileSync(notesFile(places, 'project'), `${items.join('\n')}\n`);
  return places;
}

/** CPU time counts every thread, and moves less than the clock when the machine is busy. */
function now() {
  const { user, system } = process.cpuUsage();
  return { wall: performance.now(), cpu: (user + system) / 1000 };
}

/** The model's own time is taken out of a search's, and reported by itself. */
const inModel = { wall: 0, cpu: 0 };
async function openTimed() {
  const [model, baseUrl] = named.split(/@(?=http)/);
  const embedder = await createEmbedder(model, { baseUrl });
  async function embed(...args) {
    const start = now();
    const vectors = await embedder.embed(...args);
    for (const [clock, end] of Object.entries(now())) inModel[clock] += end - start[clock];
    return vectors;
  }
  return { ...embedder, embed };
}

function memoryAt(places, embedder) {
  const meaning = embedder && openMeaning(async () => embedder, places);
  const memory = runMemory({ places, runs: [], redact, warn, meaning: meaning && (async () => meaning) });
  return { ...memory, meaning };
}

async function timed(memory, query) {
  inModel.wall = inModel.cpu = 0;
  const start = now();
  await memory.recall(query, signal);
  const { wall, cpu } = now();
  return { wall: wall - start.wall - inModel.wall, cpu: cpu - start.cpu - inModel.cpu, model: inModel.wall };
}

async function quality(places, embedder, asked) {
  const memory = memoryAt(places, embedder);
  const tally = { found: 0, offered: 0, noise: 0 };
  for (const { id, query } of asked) {
    if ((await memory.recall(query, signal))?.includes(`- ${id} (`)) tally.found++;
    if ((await memory.hintsFor(query, true, signal))?.includes(`- ${id} (`)) tally.offered++;
  }
  const unrelated = linesOf('unrelated.txt');
  for (const message of unrelated) if (await memory.hintsFor(message, true, signal)) tally.noise++;
  return {
    'recall at 5': `${tally.found}/${asked.length}`,
    'offered unasked': `${tally.offered}/${asked.length}`,
    'hints for unrelated messages': `${tally.noise}/${unrelated.length}`,
  };
}

/** A pair's vector is the sum of its two notes'. That saves minutes, and takes as long to search. */
async function fillCache(places, embedder, texts) {
  const known = new Map();
  async function vectorOf(text, as) {
    const vectors = [];
    for (const part of text.split(' + ')) {
      if (!known.has(part)) known.set(part, (await embedder.embed([part], as, signal))[0]);
      vectors.push(known.get(part));
    }
    return vectors.reduce((sum, vector) => sum.map((value, at) => value + vector[at]));
  }
  const summing = { ...embedder, embed: (batch, as) => Promise.all(batch.map((text) => vectorOf(text, as))) };
  const entries = texts.map((text) => ({ text, scope: 'project' }));
  await memoryAt(places, summing).meaning.nearness({ entries, query: 'any', redact, signal, warn, ms: 3_600_000 });
}

async function speed(places, embedder, texts, queries) {
  const memory = memoryAt(places, embedder);
  if (embedder) await fillCache(places, embedder, texts);
  const warm = [];
  for (const query of queries) warm.push(await timed(memory, query));
  const inChild = (query) => [import.meta.filename, '--fresh', embedder ? named : '', root, query];
  const fresh = queries.slice(0, FRESH_RUNS).map((query) => JSON.parse(execFileSync(process.execPath, inChild(query))));
  function spread(runs, clock) {
    const values = runs.map((run) => run[clock]);
    return [Math.min(...values), median(values), Math.max(...values)].map(Math.round).join(' / ');
  }
  return {
    warm: spread(warm, 'wall'),
    'warm, CPU': spread(warm, 'cpu'),
    'fresh process': spread(fresh, 'wall'),
    'fresh, CPU': spread(fresh, 'cpu'),
    'embedding the query': spread(warm, 'model'),
  };
}

const embedder = named ? await openTimed() : undefined;
try {
  if (isChild) console.log(JSON.stringify(await timed(memoryAt(placesOf(root, 'many'), embedder), freshQuery)));
  else {
    const rows = linesOf('notes.txt').map((line) => line.split(' ?? '));
    const notes = rows.map(([note]) => note);
    const asked = rows.flatMap(([, query], n) => (query ? [{ id: idOf(n), query }] : []));
    const ways = Object.entries({ 'full text': undefined, ...(embedder && { combined: embedder }) });
    async function table(title, measure) {
      const results = {};
      for (const [name, model] of ways) results[name] = await measure(model);
      console.log(title);
      console.table(results);
    }
    const few = store('few', notes);
    await table(`${notes.length} notes`, (model) => quality(few, model, asked));
    // Pairs of the notes, so that all differ.
    const texts = Array.from(
      { length: MANY },
      (_, n) => `${notes[n % notes.length]} + ${notes[Math.floor(n / notes.length)]}`,
    );
    const [many, queries] = [store('many', texts), asked.map(({ query }) => query)];
    await table(`${MANY} notes: best / median / worst ms`, (model) => speed(many, model, texts, queries));
  }
} finally {
  await embedder?.close();
  if (!isChild) rmSync(root, { recursive: true, force: true });
}
