// Measures Pawl's policies on recorded runs of other agents. Their commands are data: nothing here runs them.
import { resolve } from 'node:path';
import { quit } from './common/options.mjs';
import { measureApprovals } from './recorded/approvals.mjs';
import { measureContext } from './recorded/context.mjs';
import { readRuns } from './recorded/runs.mjs';
import { measureSpinning } from './recorded/spinning.mjs';
import { measureTextActions } from './recorded/text-actions.mjs';

/** Each takes the runs and gives `{ lines, figures, passed }`. The figures of all make the last line. */
const MEASURES = [measureApprovals, measureSpinning, measureContext, measureTextActions];

const args = process.argv.slice(2);
const folder = args.find((arg) => !arg.startsWith('--'));

if (!folder) quit('Name a folder of *.jsonl.gz files.');
let runs;
try {
  // npm starts scripts in the package's folder, and says where the user was.
  runs = readRuns(resolve(process.env.INIT_CWD ?? '.', folder));
} catch (error) {
  quit(`Cannot read runs from ${folder}: ${error.message}`);
}

const summary = { runs: runs.length };
for (const measure of MEASURES) {
  const { lines, figures, passed } = await measure(runs, { isVerbose: args.includes('--verbose') });
  console.log(`${lines.join('\n')}\n`);
  Object.assign(summary, figures);
  if (!passed) process.exitCode = 1;
}
console.log(JSON.stringify(summary));
