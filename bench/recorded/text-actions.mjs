// What `--actions text` makes of replies that were written for mini-swe-agent, which takes exactly one block.
import { importSource } from '../common/source.mjs';

const TOOLS = [{ name: 'bash', description: '', parameters: {} }];
const MIN_SAME = 0.99;
const MIN_ACTED_ON = 0.98;
/** As that harness finds them. */
const BLOCK = /```bash\s*\n(.*?)\n```/gs;

const ASSUMPTIONS = `Text actions, on the runs whose replies hold their commands in fenced blocks. After a reply was refused, the next command
that the model sent stands for what it meant. That is a rough guide: it may have believed that the first block had run.`;

export async function measureTextActions(runs, { isVerbose }) {
  const { readReply, commandOf } = await importSource('src/models/text/read-reply.ts');
  const blocksOf = ({ reply }) => [...String(reply ?? '').matchAll(BLOCK)].map(([, body]) => body.trim());
  const single = { all: 0, same: 0, submits: 0 };
  const several = { all: 0, actedOn: 0, sequences: 0, cut: 0 };
  const second = { all: 0, resentDraft: 0, resentChosen: 0 };

  for (const { id, steps } of runs.filter((run) => run.steps.some((it) => it.tool === 'bash' && blocksOf(it).length))) {
    for (const [n, step] of steps.entries()) {
      const reading = readReply(String(step.reply ?? ''), TOOLS);
      const commands = (reading.calls ?? []).map((call) => commandOf(call).trim());
      if (step.tool) {
        const ran = String(step.args?.command ?? '').trim();
        const submits = ran.startsWith('echo COMPLETE_TASK_AND_SUBMIT');
        const isSame = submits ? reading.type === 'answer' : commands.length === 1 && commands[0] === ran;
        single.all++;
        single.same += isSame;
        single.submits += isSame && submits;
        if (isVerbose && !isSame) console.log(`${id}, step ${n}: ${reading.type}, unlike the recording`);
      } else if (blocksOf(step).length > 1) {
        several.all++;
        if (isVerbose && commands.length === 0) console.log(`${id}, step ${n}: ${reading.type}, so nothing runs`);
        if (commands.length === 0) continue;
        several.actedOn++;
        several.sequences += commands.length > 1;
        several.cut += reading.dropped.length > 0;
        if (reading.takenBack.length === 0) continue;
        const resent = String(steps.slice(n + 1).find(({ tool }) => tool)?.args?.command ?? '').trim();
        second.all++;
        second.resentChosen += commands.includes(resent);
        second.resentDraft += !commands.includes(resent) && resent === commandOf(reading.takenBack[0]).trim();
      }
    }
  }

  return {
    lines: [
      ASSUMPTIONS,
      '',
      `${single.same} of ${single.all} replies that the harness took are read the same way, ${single.submits} of them as the final answer.`,
      `${several.actedOn} of ${several.all} replies that it refused for holding several blocks are acted on.`,
      `  In ${several.sequences}, several blocks run in turn. In ${several.cut}, later blocks are dropped.`,
      `  In ${second.all}, a block is taken back. The model then sent the one that Pawl runs in ${second.resentChosen}, and the first in ${second.resentDraft}.`,
    ],
    figures: {
      one_block: single.all,
      one_block_same: single.same,
      several_blocks: several.all,
      several_blocks_acted_on: several.actedOn,
    },
    passed: single.same >= MIN_SAME * single.all && several.actedOn >= MIN_ACTED_ON * several.all,
  };
}
