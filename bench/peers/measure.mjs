// The timed part of peers.mjs, which starts it without a network: `measure.mjs ROUNDS PEER...` prints medians as JSON.
import { join } from 'node:path';
import { median, mediansOf, times } from '../common/figures.mjs';
import { inNewPlace, makeRepository } from '../common/place.mjs';
import { pawl, timeRun } from '../common/timed-run.mjs';
import { BARE_LOOP, PEERS } from './agents.mjs';
import { isIsolated } from './isolate.mjs';

const [SHORT_RUN, LONG_RUN] = [50, 500];

// No two steps are the same, since an agent may skip a second read, or stop a repeated command.
const FILES = times(SHORT_RUN, (n) => [`src/${n}.txt`, `This is small file ${n}.\n`.repeat(10)]);

async function shortRuns(agent, place) {
  const { firstRequestMs, firstRequestBytes } = await timeRun(agent, place);
  const fewTools = agent.name === 'Pawl' && (await timeRun(pawl(['--tools', 'bash,read,edit,write']), place));
  const commands = times(SHORT_RUN, (n) => ({ call: agent.shell(`true ${n}`) }));
  // `true` prints nothing, so this shows that commands do run.
  const shell = await timeRun(agent, place, [...commands, { call: agent.shell('expr 6000 + 7'), shows: '6007' }]);
  const reads = FILES.map(([path], n) => ({ call: agent.read(join(place.cwd, path)), shows: `small file ${n}.` }));
  return {
    launch: firstRequestMs,
    bytes: firstRequestBytes,
    ...(fewTools && { bytesWithFourTools: fewTools.firstRequestBytes }),
    shell: median(shell.stepMs.slice(0, SHORT_RUN)),
    read: median((await timeRun(agent, place, reads)).stepMs),
  };
}

/** Each step adds 2 kB to the conversation. */
async function longRun(agent, place) {
  const steps = times(LONG_RUN, (n) => ({
    call: agent.shell(`seq -f 'step ${n} line %g: the quick brown fox jumps over the lazy dog' 32`),
    shows: `step ${n} line 32`,
  }));
  const { stepMs, peakMb } = await timeRun(agent, place, steps);
  return { late: median(stepMs.slice(-SHORT_RUN)), memory: peakMb };
}

if (!isIsolated()) throw new Error('Peers run only without a network. Use: npm run bench -- peers');
const [rounds, ...ids] = process.argv.slice(2);
const agents = [BARE_LOOP, pawl(), ...PEERS.filter(({ id }) => ids.includes(id))];
const results = Object.fromEntries(agents.map(({ name }) => [name, {}]));

for (const measure of [shortRuns, longRun]) {
  const samples = new Map(agents.map((agent) => [agent, []]));
  // The agents take turns, so that a busy moment does not fall on one alone.
  for (let round = 1; round <= Number(rounds); round++) {
    for (const agent of agents.filter(({ name }) => !results[name].problem)) {
      console.error(`${measure === longRun ? 'The long run' : 'Short runs'}, round ${round}: ${agent.name}`);
      await inNewPlace(async (place) => {
        makeRepository(place, [['README.md', '# Sample\n'], ...FILES]);
        // The first launch in a home sets it up, and is not measured.
        await timeRun(agent, place);
        samples.get(agent).push(await measure(agent, place));
      }).catch((error) => {
        results[agent.name].problem = error.message;
      });
    }
  }
  for (const [{ name }, taken] of samples) if (taken.length) Object.assign(results[name], mediansOf(taken));
}
console.log(JSON.stringify(results));
