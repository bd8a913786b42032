import { createHash } from 'node:crypto';
import { clip, KIB } from '../../../core/format.ts';
import type { TestReport } from '../../../core/outcome.ts';
import { cargoTest, goTest, gradle, surefire } from './compiled.ts';
import { biome, eslint, pythonLinters, tsc } from './diagnostics.ts';
import { createExcerpt, withShortLines } from './excerpt.ts';
import { NOT_LOADED } from './findings.ts';
import { jest, mocha, vitest } from './javascript.ts';
import { maskNoise } from './mask.ts';
import { nodeSpec, nodeTap } from './node-test.ts';
import { pytest, unittest } from './python.ts';

const RUNNERS = [nodeTap, nodeSpec, jest, vitest, mocha, pytest, unittest, goTest, cargoTest, surefire, gradle];
const FORMATS = [...RUNNERS, tsc, eslint, biome, pythonLinters];
const MAX_NAMES = 5000;
const MAX_NAME_CHARS = 400;
const SHORT_OUTPUT_CHARS = 2 * KIB;

/** Fed a check's raw output as it streams. Paths under `root`, where the check runs, are made relative to it. */
export function createReportReader(root?: string): { push(chunk: Uint8Array): void; finish(): TestReport } {
  const excerpt = createExcerpt();
  return {
    push: excerpt.push,
    finish() {
      const { text: whole, isCut, hasLostCues } = excerpt.finish();
      const text = root && root !== '/' ? whole.replaceAll(`file://${root}/`, '').replaceAll(`${root}/`, '') : whole;
      const lines = withShortLines(text);
      const found = FORMATS.flatMap((format) => format(lines) ?? []);
      const failed = found.flatMap((it) => it.failed);
      const counts = found.flatMap((it) => it.passedCount ?? []);
      const isAllRead = !hasLostCues && failed.length <= MAX_NAMES;
      const hidesTests = failed.some((name) => name.endsWith(NOT_LOADED));
      return {
        failed: numbered(failed),
        passed: numbered(found.flatMap((it) => it.passed)),
        ...(counts.length > 0 && { passedCount: counts.reduce((sum, count) => sum + count) }),
        isComplete: found.length > 0 && found.every((it) => it.isComplete) && isAllRead && !hidesTests,
        ...(text.length > SHORT_OUTPUT_CHARS && { digest: isCut ? null : digestOf(text, failed.length > 0) }),
      };
    },
  };
}

/** A second test or finding of the same name gets `#2`, so that one more of them shows as new. */
function numbered(names: string[]): string[] {
  const seen = new Map<string, number>();
  return names.slice(0, MAX_NAMES).map((whole) => {
    const name = clip(whole, MAX_NAME_CHARS);
    const count = (seen.get(name) ?? 0) + 1;
    seen.set(name, count);
    return count > 1 ? `${name} #${count}` : name;
  });
}

/** Runners report in whatever order their tests end. */
export function comparable(text: string, isFromRunner: boolean): string {
  return isFromRunner ? maskNoise(text).split('\n').sort().join('\n') : maskNoise(text);
}

const digestOf = (text: string, isFromRunner: boolean) =>
  createHash('sha256').update(comparable(text, isFromRunner)).digest('hex');
