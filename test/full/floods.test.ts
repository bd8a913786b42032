// Memory must not follow the size of what a tool meets. Linux reports the peak, which a last command reads.
import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { pawl, serve } from '../support/command.ts';
import { bash, call } from '../support/play.ts';
import { project } from '../support/project.ts';

async function outputAndPeak(p: any, reply: object) {
  const { run } = await serve([reply, bash('grep VmHWM /proc/$PPID/status')]);
  const { lines } = await pawl(p, [...run, '--json']);
  const [output, peak] = lines.filter(({ type }) => type === 'tool_finished').map((event) => event.output);
  return { output, peakMib: Number(/\d+/.exec(peak)[0]) / 1024 };
}

test.each([
  ['short lines', "yes 'Error: flood'"],
  ['one line', "tr '\\0' x < /dev/zero"],
])('600 MB of output in %s: bounded, with a capped file and the true exit code', async (_, source) => {
  const { output, peakMib } = await outputAndPeak(
    project(),
    bash(`${source} | head -c 600000000; echo THE END; exit 9`),
  );
  expect(output.length).toBeLessThanOrEqual(24_000);
  expect(output).toMatch(/THE END\n\[The start of the output.*572\.2 MiB.*\n\[Exit code 9\.\]$/);
  expect(statSync(/is in (\S+)\. Read/.exec(output)[1]).size).toBe(32 << 20);
  expect(peakMib).toBeLessThan(250);
});

test('a search with context through three 100 MB logs is streamed', async () => {
  const p = project();
  p.sh("for n in 1 2 3; do (yes 'a quiet line' | head -n 7700000; echo needle $n; echo after) > $n.log; done");
  const { output, peakMib } = await outputAndPeak(p, call('search', { pattern: 'needle', context: 2 }));
  expect(output).toMatch(/3\.log-7700000-a quiet line\n3\.log:7700001:needle 3\n3\.log-7700002-after$/);
  expect(peakMib).toBeLessThan(100);
});
