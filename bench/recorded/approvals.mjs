// How often the default mode would interrupt real work, and whether it still asks for all that it must.
import { readFileSync } from 'node:fs';
import { importSource } from '../common/source.mjs';
import { commandsOf } from './runs.mjs';

const MAX_ASKED_SHARE = 0.02;
const DATA = 'test/guards/permission-data';
/** Where the recording harnesses kept the project, and the folder above it. */
const PROJECT = /(?<![\w./-])\/(testbed|workspace\/[\w.-]+__[\w.-]+|workspace)(?![\w.-])/g;

const ASSUMPTIONS = `The recorded projects are not at hand, so one small stand-in takes their place (${DATA}/project.ts).
Names that are commonly ignored (build, dist, .venv, *.egg-info, *.log, *.db, ...), .git and the folders around them
count as not held, even where the run itself made them. Other paths count as held. Globs, and writes over a file,
meet only the stand-in's files. No rule is set, no answer is remembered, and no command asks for network access.`;

export async function measureApprovals(runs, { isVerbose }) {
  const { makeProject, commandsIn } = await importSource(`${DATA}/project.ts`);
  const project = makeProject();
  try {
    const commands = runs.flatMap(commandsOf);
    const reasons = new Map();
    let asked = 0;
    for (const command of commands) {
      const verdict = await project.judge(command.replace(PROJECT, () => project.workspace));
      if (verdict.type === 'continue') continue;
      asked++;
      const why = verdict.type === 'ask' ? verdict.question.why : verdict.why;
      const reason = why.replace(/(holds): .*| \(.*|\. .*/s, '$1');
      reasons.set(reason, (reasons.get(reason) ?? 0) + 1);
      if (isVerbose) console.log(`${why}\n    ${JSON.stringify(command.slice(0, 200))}`);
    }

    const mustAsk = commandsIn(readFileSync(new URL(`../../${DATA}/must-ask.txt`, import.meta.url), 'utf8'));
    const missed = [];
    for (const command of mustAsk) if ((await project.judge(command)).type !== 'ask') missed.push(command);

    const share = commands.length > 0 ? asked / commands.length : 0;
    return {
      lines: [
        ASSUMPTIONS,
        '',
        `${asked} of ${commands.length} commands would ask (${(share * 100).toFixed(2)}%; the limit is ${MAX_ASKED_SHARE * 100}%).`,
        ...[...reasons].sort((a, b) => b[1] - a[1]).map(([why, count]) => `${String(count).padStart(6)}  ${why}`),
        `${mustAsk.length - missed.length} of ${mustAsk.length} commands that must ask do.`,
        ...missed.map((command) => `  Did not ask: ${JSON.stringify(command)}`),
      ],
      figures: { commands: commands.length, asked, must_ask: mustAsk.length, must_ask_missed: missed.length },
      passed: commands.length > 0 && share <= MAX_ASKED_SHARE && missed.length === 0,
    };
  } finally {
    project.remove();
  }
}
