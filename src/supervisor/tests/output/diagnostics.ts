// Type checkers and linters. A finding is named by file and message, since its line moves with any edit above it.
import { type Findings, type Format, firsts, nameOf, rows, stablePath, total } from './findings.ts';

const findings = (failed: string[], isComplete: boolean): Findings | undefined =>
  failed.length > 0 ? { failed, passed: [], isComplete } : undefined;
const named = (text: string, pattern: RegExp) =>
  Array.from(rows(text, pattern), ([file, message]) => nameOf(stablePath(file), message));

export const tsc: Format = (text) => {
  if (!text.includes('error TS')) return undefined;
  const failed = named(text, /^(?:(\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (TS\d+: .*)$/gm);
  // After an error in the syntax or the settings, types are not checked.
  const hasStopped = /error TS(1[01]\d\d|5\d{3}|6053|18003):/.test(text);
  return findings(failed, !hasStopped);
};

export const eslint: Format = (text) => {
  if (!/^✖ \d+ problems? \(/m.test(text)) return undefined;
  const failed = Array.from(rows(text, /^(\S.*)((?:\n +\d+:\d+ .*)+)/gm)).flatMap(([file, lines]) =>
    firsts(lines, /^ +\d+:\d+ +((?:error|warning) .*)$/gm).map((it) =>
      nameOf(stablePath(file), it.replace(/ +/g, ' ')),
    ),
  );
  return findings(failed, failed.length === total(text, /^✖ (\d+) problems? \(/gm) && !text.includes('Parsing error'));
};

export const biome: Format = (text) => {
  if (!/^Checked \d+ files? in /m.test(text)) return undefined;
  const headings = /^([^\s:]+)(?::\d+:\d+)? (\S+) .*━\n\n {2}[×✖!⚠] (.*)$/gm;
  const failed = Array.from(rows(text, headings))
    .filter(([, rule]) => !rule.startsWith('━'))
    .map(([file, rule, message]) => nameOf(stablePath(file), `${rule}: ${message}`));
  const count = total(text, /^Found (\d+) (?:error|warning)s?\.$/gm);
  return findings(failed, failed.length === count && !/^\S+ parse ━/m.test(text));
};

/** Ruff, mypy, flake8 and pylint. */
export const pythonLinters: Format = (text) => {
  const failed = [
    ...named(text, /^(\S+\.pyi?):\d+(?::\d+)?: (error: .*|[A-Z]+\d+:? .*)$/gm),
    ...Array.from(rows(text, /^([A-Z]+\d+ .*|invalid-syntax: .*)\n +--> (.*):\d+:\d+$/gm), ([message, file]) =>
      nameOf(stablePath(file), message),
    ),
  ];
  const hasStopped = /errors prevented further checking|invalid-syntax|\[syntax\]/.test(text);
  return findings(failed, !hasStopped && failed.length === total(text, /^Found (\d+) errors?\b/gm));
};
