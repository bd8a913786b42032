import { createNesting, type Format, NOT_LOADED, nameOf, rows, stablePath, total } from './findings.ts';

/** Node reports a file that failed outside any test as a test that has the file's name. */
const isFile = (name: string) => /^(\/.*|\S+)\.[cm]?[jt]sx?$/.test(name);
const DIRECTIVE = / # (SKIP|TODO)\b/i;

export const nodeTap: Format = (text) => {
  if (!/^TAP version \d+$|^1\.\.\d+$/m.test(text)) return undefined;
  const [failed, passed] = [[], []] as [string[], string[]];
  const nesting = createNesting();
  let counted = 0;
  const lines = /^( *)(?:# Subtest: (.*)|(ok|not ok) \d+(?: -)? ?(.*)(\n\1 {2}---(?:\n\1 {2}.*|\n(?=\n)){0,12})?)$/gm;
  for (const [indent, subtest, verdict, title, details] of rows(text, lines)) {
    if (!verdict) {
      nesting.enter(indent, subtest);
      continue;
    }
    const suites = nesting.leave(indent);
    if (DIRECTIVE.test(title)) continue;
    const name = title.replace(/\\([#\\])/g, '$1');
    const isSuite = /^ *type: 'suite'$/m.test(details);
    if (verdict === 'ok') {
      if (!isSuite) passed.push(isFile(name) ? stablePath(name) : nameOf(...suites, name));
      continue;
    }
    if (!isSuite) counted++;
    if (details.includes("failureType: 'subtestsFailed'")) continue;
    const file = /^ *location: '(.*):\d+:\d+'$/m.exec(details)?.[1] ?? '';
    if (isFile(name) && !indent) failed.push(nameOf(stablePath(name), NOT_LOADED));
    else failed.push(nameOf(stablePath(file), ...suites, name, isSuite ? NOT_LOADED : ''));
  }
  return { failed, passed, ...summary(text, '#', counted) };
};

export const nodeSpec: Format = (text) => {
  if (!/^ℹ tests \d+$/m.test(text)) return undefined;
  const [failed, passed] = [[], []] as [string[], string[]];
  const nesting = createNesting();
  // The list at the end repeats the failures in order, without their suites but with their files.
  const files = new Map<string, string[]>();
  for (const [file, name] of rows(text, /^test at (.*):\d+:\d+\n✖ (.*?)(?: \([\d.]+ms\))?$/gm)) {
    if (!files.get(name)?.push(file)) files.set(name, [file]);
  }
  let failedIndent = -1;
  const lines = /^(?:test at .*\n.*|✖ failing tests:|( *)([▶✔✖]) (.*?)(?:( \([\d.]+ms\))( # .*)?)?)$/gm;
  for (const [indent, mark, name, time, directive] of rows(text, lines)) {
    if (!mark || (mark !== '▶' && !time && !files.has(name))) continue;
    if (mark === '▶' && !time) {
      nesting.enter(indent, name);
      failedIndent = -1;
      continue;
    }
    const isSuite = nesting.isOpen(indent, name);
    const suites = nesting.leave(indent);
    if (directive || mark === '▶') continue;
    if (mark === '✔') passed.push(isFile(name) ? stablePath(name) : nameOf(...suites, name));
    else if (isFile(name) && !indent) failed.push(nameOf(stablePath(name), NOT_LOADED));
    else if (!isSuite || (files.has(name) && failedIndent <= indent.length)) {
      failed.push(nameOf(stablePath(files.get(name)?.shift() ?? ''), ...suites, name, isSuite ? NOT_LOADED : ''));
    }
    if (mark === '✖') failedIndent = indent.length;
  }
  return { failed, passed, ...summary(text, 'ℹ', failed.length) };
};

function summary(text: string, mark: string, failures: number) {
  const count = (word: string) => total(text, new RegExp(`^${mark} ${word} +(\\d+)$`, 'gm'));
  if (!new RegExp(`^${mark} pass +\\d+$`, 'm').test(text)) return { isComplete: false };
  const hasStopped = count('cancelled') > 0 || /^Bail out!/m.test(text);
  return { passedCount: count('pass'), isComplete: !hasStopped && failures === count('fail') };
}
