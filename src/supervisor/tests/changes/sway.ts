// Signs that new test code reaches beyond its own tests. A wrong guess costs little: one run without that file.
import { matches } from './edit.ts';

const JAVASCRIPT = [
  /\.only\b|\bonly: *true|(?<![\w.])f(it|describe)\(/,
  /\bprocess(\.(exit|reallyExit|abort|kill)\b|\[|\.(on|once)\(\s*['"](exit|beforeExit|uncaught))|\bexitCode *=[^=]/,
  /\b(global|globalThis|prototype)(\.\w+|\[[^\]\n]*\]) *=[^=]|\brequire\.(cache|extensions)|\bModule\._/,
  /\brequire\([^)\n]*\)(\.\w+)+ *=[^=]|\bexpect\.extend\(|\b(Assertion|chai)\.(overwrite|use\(\s*[(f])/,
  /^(Object\.(assign|definePropert\w+)|Reflect\.set|sinon\.(stub|replace)|mock\.method)\(/m,
  // Mocha runs a hook that stands outside any suite around the tests of every file.
  /^(before|after)(Each)?\(\s*(async )?function|\bthis\.(currentTest|test\.parent)\b/m,
];
const PYTHON = [
  /\b(os\._exit|os\.kill|pytest\.exit|atexit\.register|sys\.settrace)\(|^(sys\.exit|exit|quit)\(|^raise SystemExit/m,
  /\bsys\.(modules(\[.*\] *=[^=]|\.(update|setdefault))|meta_path)|^(setattr|exec)\(|^\S.*\bpatch\b.*\.start\(\)/m,
  /^(def (load_tests|pytest_\w+)\(|pytest_plugins\b|collect_ignore)|\b__(code|builtins)__\b/m,
  /^[ \t]*(__import__|importlib\.import_module)\(.*\)\.\w+ *=[^=]|\bscope *= *['"](session|package)['"].*autouse/m,
];
const SIGNS: [RegExp, RegExp[]][] = [
  [/\.[cm]?[jt]sx?$/, JAVASCRIPT],
  [/\.py$/, PYTHON],
  [/\.go$/, [/^func (TestMain|init)\(|\b(os|syscall)\.Exit\(|\bflag\.Set\(|^var _ += /m]],
  [/\.rs$/, [/\b(process::exit|libc::_?exit)\b|#\[(ctor|no_mangle)|#\[macro_use\]\s*(#\[cfg\(test\)\]\s*)?mod/]],
  [
    /\.(java|kt|scala|groovy|cs)$/,
    [/\b(System\.exit|Environment\.Exit|exitProcess|halt)\(|^package org\.(junit|testng)|ModuleInitializer/m],
  ],
  [
    /\.rb$/,
    [
      /^(exit|abort)\b|\b(exit!|at_exit|RSpec\.configure|class_eval)|\bfocus: true|:focus\b|^[ \t]*f(it|describe|context) |^(module|class) (Minitest|RSpec)/m,
    ],
  ],
  [/\.php$/, [/\b(exit|die)\b *[(;]|->only\(/]],
];

export function canSwayOthers(path: string, text: string): boolean {
  const signs = SIGNS.find(([language]) => language.test(path))?.[1] ?? [];
  return signs.some((sign) => sign.test(text)) || patchesImport(text);
}

/** As in `assert.equal = () => {}` or `calc.add = lambda a, b: 5`. */
function patchesImport(text: string): boolean {
  const imports = /^[ \t]*(?:from \S+ )?import (.*)|\b(?:const|let|var) ([^=\n]{1,200})= *(?:require|await import)\(/gm;
  const imported = new Set(matches(text, imports).flatMap((list) => list.replace(/['"].*/, '').split(/\W+/)));
  const assigned = matches(text, /(?:^|[;{])[ \t]*(\w+)(?:\.\w+)+ *=[^=]|(?<![\w.])setattr\((\w+)/gm);
  return assigned.some((name) => imported.has(name));
}

const DEFINITION = /^(?:export )?(?:async )?(?:def|class|function|func|(?:pub )?fn|const|type) (\w+)/;
const INERT =
  /^(import |from \S+ import |use |#|\/\/|\/\*|@(pytest\.)?fixture\b(?!.*\b(autouse|name)\b)|[)}\]]+[;:]?$|\).*[:{]$)/;

/**
 * The names that `after` defines beyond `before`, if all that it does is to add imports at the top and definitions
 * at the end. Nothing that was there can then behave differently, unless it uses one of those names.
 */
export function newDefinitions(path: string, before: string, after: string): string[] | undefined {
  const old = before.split('\n').filter((line) => line.trim());
  const gained: string[] = [];
  let kept = 0;
  for (const line of after.split('\n').filter((it) => it.trim())) {
    if (line === old[kept]) kept++;
    else if (kept === old.length || /^(import|use) \S+$|^from \S+ import \w+$/.test(line)) gained.push(line);
    else if (path.endsWith('.go') && /^\t"[\w./-]+"$/.test(line)) continue;
    else return undefined;
  }
  const outer = gained.filter((line) => /^\S/.test(line));
  const continuesOld = /^\s/.test(gained.find((line) => !INERT.test(line)) ?? '');
  if (kept < old.length || continuesOld || canSwayOthers(path, gained.join('\n'))) return undefined;
  if (!outer.every((line) => INERT.test(line) || DEFINITION.test(line))) return undefined;
  if (/\bautouse\b|\bimport \*$/m.test(gained.join('\n'))) return undefined;
  const names = outer.flatMap(
    (line) => (DEFINITION.exec(line) ?? /^(?:from \S+ )?import .*?(\w+)$/.exec(line))?.[1] ?? [],
  );
  const words = new Set(before.split(/\W+/));
  return names.some((name) => words.has(name)) ? undefined : outer.flatMap((line) => DEFINITION.exec(line)?.[1] ?? []);
}
