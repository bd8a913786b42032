// What the context policy does to the cost of input, against never hiding anything.
import { importSource } from '../common/source.mjs';

const PARTS = ['capture', 'compaction', 'conversation', 'entries', 'note', 'room'];
const CACHE_READ = 0.1;
const CACHE_WRITE = 1.25;
/** Output, which only summaries add, against fresh input. */
const OUTPUT = 5;
const SUMMARY_TOKENS = 1000;
const ARCHIVE = '/home/someone/.local/share/pawl/runs/20000101-000000-000000/outputs/1.txt';

const DEFAULT = { known: 1_000_000 };
const SMALL = { given: 32_000 };

const ASSUMPTIONS = `Four bytes are a token. Input that repeats the start of the request before costs ${CACHE_READ}, and the rest ${CACHE_WRITE}.
A summary stands in at ${SUMMARY_TOKENS} tokens: its request costs ${CACHE_WRITE} a token and its text ${OUTPUT}. Outputs are cut to size as in a
real run, on both sides of each ratio. The model is taken to act the same, so rereads and lost reasoning cost nothing.`;

const percent = (part, whole) => `${((100 * part) / whole).toFixed(1)}%`;

export async function measureContext(runs) {
  const pawl = await importSource('src/core/usage.ts', ...PARTS.map((name) => `src/context/${name}.ts`));
  const lines = [ASSUMPTIONS];

  async function measure(name, windows) {
    const files = new Map();
    const all = newTally();
    for (const run of runs) {
      const file = run.file ?? 'all runs';
      if (!files.has(file)) files.set(file, newTally());
      const { cost, hidings, cuts, peak } = await simulate(pawl, run, windows, true);
      const plain = hidings + cuts > 0 ? (await simulate(pawl, run, windows, false)).cost : cost;
      const one = { runs: 1, cost, plain, hidings, cuts, compacted: Number(hidings + cuts > 0) };
      for (const tally of [all, files.get(file)]) {
        for (const [key, value] of Object.entries(one)) tally[key] += value;
        tally.peak = Math.max(tally.peak, peak);
      }
    }
    lines.push('', `${name}: input costs ${ratioOf(all)} of what it would with nothing hidden.`);
    for (const [file, tally] of files) {
      const work = `${tally.hidings} hidings and ${tally.cuts} summaries, in ${percent(tally.compacted, tally.runs)} of the runs`;
      lines.push(`  ${ratioOf(tally).toFixed(3)}  ${file}: ${work}; the largest request has ${tally.peak} tokens`);
    }
    return { ratio: ratioOf(all), isNeverDearer: [...files.values()].every(({ cost, plain }) => cost <= plain) };
  }

  const usual = await measure('With default settings, on a model with a million tokens', DEFAULT);
  const small = await measure('With --context-window 32000', SMALL);
  return { lines, figures: { cost_ratio: usual.ratio, cost_ratio_32k: small.ratio }, passed: usual.isNeverDearer };
}

const newTally = () => ({ runs: 0, cost: 0, plain: 0, hidings: 0, cuts: 0, compacted: 0, peak: 0 });
const ratioOf = ({ cost, plain }) => (plain > 0 ? Number((cost / plain).toFixed(4)) : 1);

async function simulate(pawl, run, windows, mayCompact) {
  const conversation = pawl.createConversation();
  const maxChars = pawl.observationLimit(windows.given ?? windows.known);
  const files = { openOutput: () => ({ path: ARCHIVE, write: () => true, close() {} }) };
  const result = { cost: 0, hidings: 0, cuts: 0, peak: 0 };
  let cached;

  async function makeRoom() {
    const { limit, isTooSmall } = pawl.roomFor(conversation.size(), windows, { scale: 1 });
    if (isTooSmall || conversation.size().total <= limit) return;
    async function summarise(steps, most) {
      const summary = 'x'.repeat(4 * Math.min(most, SUMMARY_TOKENS));
      const request = pawl.summaryRequest(steps, most, limit, (text) => text);
      result.cost += CACHE_WRITE * pawl.tokensIn(JSON.stringify(request)) + OUTPUT * pawl.tokensIn(summary);
      return summary;
    }
    const changes = await pawl.compact(conversation, limit, { archivePath: ARCHIVE, facts: async () => [], summarise });
    conversation.apply({ type: 'compaction', ...changes });
    result[changes.cut ? 'cuts' : 'hidings']++;
  }

  function send() {
    const { fixed, total } = conversation.size();
    const entries = [...conversation.entries()];
    let hit = cached ? fixed : 0;
    for (const [n, { message, tokens }] of entries.entries()) {
      const before = cached?.[n]?.message;
      if (before !== message && JSON.stringify(before) !== JSON.stringify(message)) break;
      hit += tokens;
    }
    result.cost += CACHE_READ * hit + CACHE_WRITE * (total - hit);
    result.peak = Math.max(result.peak, total);
    cached = entries;
    conversation.apply({ type: 'request' });
  }

  // The recordings give the size of the prompt, the task included, but not its words.
  const system = 'x'.repeat(Number(run.prompt_chars) || 0);
  conversation.apply({
    type: 'run_started',
    system,
    tools: [{ name: 'read' }],
    checks: [],
    model: 'recorded',
    task: 'The task.',
  });
  for (const [n, { reply, tool, args, exit, output }] of run.steps.entries()) {
    if (mayCompact) await makeRoom();
    send();
    const calls = tool ? [{ id: `call${n}`, name: tool, arguments: JSON.stringify(args ?? {}) }] : [];
    const message = { role: 'assistant', text: String(reply ?? ''), reasoning: '', calls };
    conversation.apply({ type: 'reply', step: n + 1, message, usage: pawl.NO_USAGE, estimated: true });
    const text = pawl.shapeText(String(output ?? ''), files, maxChars);
    const finished = {
      callId: `call${n}`,
      name: tool,
      status: exit ? 'error' : 'ok',
      content: [{ type: 'text', text }],
    };
    conversation.apply(tool ? { type: 'call_finished', ...finished } : { type: 'notice', text });
  }
  return result;
}
