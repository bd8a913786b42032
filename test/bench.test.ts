// The benchmark must keep fitting the command, and must refuse to time work that was not done. No speed is judged here.
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { project, REPOSITORY } from './support/project.ts';
import { HAS_SANDBOX } from './support/walls.ts';

const PROGRAM = `
  import { placeAt } from './bench/common/place.mjs';
  import { pawl, timeRun } from './bench/common/timed-run.mjs';
  const [agent, place] = [pawl(), placeAt(process.argv[1])];
  const adding = (shows) => [{ call: agent.shell('expr 20 + 22'), shows }];
  const refusal = await timeRun(agent, place, adding('43')).catch((error) => error.message);
  console.log(JSON.stringify({ ...(await timeRun(agent, place, adding('42'))), refusal }));`;

test.runIf(process.platform === 'linux' && HAS_SANDBOX)(
  'a timed run gives its figures, unless a step had the wrong result',
  () => {
    const { dir, env } = project();
    const args = ['--input-type=module', '-e', PROGRAM, dir];
    const { refusal, stepMs, ...figures } = JSON.parse(
      String(execFileSync(process.execPath, args, { cwd: REPOSITORY, env })),
    );
    expect(refusal).toMatch(/^Step 1 of Pawl lacks "43": 42/);
    expect(stepMs).toHaveLength(1);
    for (const figure of [...stepMs, ...Object.values(figures)]) expect(figure).toBeGreaterThan(0);
  },
);
