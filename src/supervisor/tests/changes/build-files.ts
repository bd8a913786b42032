// Settings and build files, of which only some parts are about tests.
import { asBefore, type Edit, happenedTo, isText, matches, undone, type Verdict, withText } from './edit.ts';
import { cannotFail } from './judges.ts';
import { makeTestParts, traceMake } from './makefile.ts';
import { LINTER_FILES } from './paths.ts';
import { blanked, blocksOf, type FindSpans, graft, type Span, spansOf } from './spans.ts';
import type { Trace } from './trace.ts';

const NOT_CODE = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/g;
const NDEBUG = /^[^#\n]*(-D|\b)NDEBUG\b/m;
/** Make does not notice that flags have changed. */
const REBUILD = '\nMAKEFLAGS += --always-make\n';
const movable = (spans: Span[]) => spans.map((span) => ({ ...span, isMovable: true }));
const lines = (start: string) => (text: string) => spansOf(text, new RegExp(`^[ \\t]*(${start}).*\\n?`, 'gim'));

/** The sections of an INI or TOML file whose names match. */
function sections(text: string, wanted: RegExp): Span[] {
  const headers = spansOf(text, /^[ \t]*\[\[? *([A-Za-z"'][^\]\n,]*?) *\]\]?[ \t]*(?:[#;].*)?$/gm);
  const all = headers.map(({ start, id }, at) => ({
    start,
    end: headers[at + 1]?.start ?? text.length,
    id: id.replace(/["' ]/g, ''),
  }));
  return movable(all.filter(({ id }) => wanted.test(id))).map((span) => ({
    ...span,
    meaning: text
      .slice(span.start, span.end)
      .replace(/^[ \t]*([#;].*)?(\n|$)/gm, '')
      .trim(),
  }));
}

function pythonParts(trace: Trace): FindSpans {
  const linters = Object.keys(LINTER_FILES).filter((name) => trace.programs.has(name));
  const tools = ['pytest', 'tox', 'coverage', 'nosetests', 'unittest', ...linters].join('|');
  const wanted = new RegExp(
    `^((tool[.:])?(${tools})($|[.:-])|testenv|tool\\.(poe|pdm\\.scripts|hatch\\.envs\\..*scripts)|.*pytest11)`,
  );
  // A list of what to install is no setting of the runner, even in the runner's section.
  const withoutDependencies = (text = '') => text.replace(/^(deps|extras) *=.*(\n[ \t]+.*)*\n?/gm, '').trim();
  return (text) => [
    ...sections(text, wanted).map((span) => ({ ...span, meaning: withoutDependencies(span.meaning) })),
    ...lines(String.raw`(?:tool\.)?pytest\.[\w.]+ *=|pytest *= *\{ *ini_options`)(text),
  ];
}

function cargoParts(trace: Trace, newFiles: string[]): FindSpans {
  const wanted = trace.programs.has('clippy') ? /^(test$|profile\.test|(workspace\.)?lints)/ : /^(test$|profile\.test)/;
  const isForNewFile = (target = '') => {
    const file = /^path *= *"(.*)"/m.exec(target)?.[1] ?? `tests/${/^name *= *"(.*)"/m.exec(target)?.[1]}.rs`;
    return newFiles.some((path) => `/${path}`.endsWith(`/${file}`));
  };
  return (text) => [
    ...sections(text, wanted).filter(({ meaning }) => !isForNewFile(meaning) || /harness/.test(meaning ?? '')),
    ...lines('(?:test|doctest|autotests|debug-assertions|overflow-checks) *= *(?=true|false)')(text),
    ...spansOf(text, /^(default-members) *= *\[[^\]]*\]\n?/gm),
  ];
}

const MAVEN_KEYS = String.raw`skipTests|skipITs|skipExec|maven\.test\.[\w.]+|test|(?:excludedG|g)roups|testFailureIgnore|surefire\.(?!version)[\w.]+|testSourceDirectory|testExcludes|testIncludes|skip|argLine`;
const mavenParts: FindSpans = (text) => [
  ...spansOf(text, /<plugin>(?:(?!<\/?plugin>)[\s\S]){0,500}?(surefire|failsafe|jacoco)[\s\S]{0,20000}?<\/plugin>/g),
  ...spansOf(text, new RegExp(`<(${MAVEN_KEYS})>[\\s\\S]{0,5000}?</\\1>`, 'g')),
];

function gradleParts(text: string): Span[] {
  const code = blanked(text, /\/\/.*(?<!["'].*)|\/\*\s[\s\S]*?\*\//g);
  const task = String.raw`test|tasks\.test|tasks\.\w{1,20}[(<][^{\n]{0,80}\b[tT]est\b[^{\n]{0,80}?`;
  const headers = spansOf(code, new RegExp(`(?<![\\w.])(${task}) *\\{`, 'g'));
  const opened = blocksOf(blanked(text, NOT_CODE), /(?<![\w.])(test|tasks\.[^{\n]{1,200}?) *\{/g);
  return [
    ...opened
      .filter((block) => headers.some(({ start }) => start === block.start))
      .map((it) => ({ ...it, isMovable: !it.start || text[it.start - 1] === '\n' })),
    ...spansOf(code, /^[ \t]*((?:tasks\.)?test\.\w+|.*\bexcludedTaskNames)[^{\n]*\n/gm),
  ];
}

const cmakeParts: FindSpans = (text) =>
  movable(
    blocksOf(
      blanked(text, /#.*/g),
      /\b(add_test|enable_testing|set_tests_properties|\w+_discover_tests|set_property(?= *\( *TEST)|(?:add_subdirectory|include|option|set)(?= *\( *\w*test(?:s|ing)?\b[^.\n]{0,200}\))) *\(/gi,
    ).filter(({ start, end }) => !/^set\b.*\.c/is.test(text.slice(start, end))),
  );

const viteParts: FindSpans = (text) =>
  blocksOf(blanked(text, NOT_CODE), /\b(test): *\{/g).map((it) => ({
    ...it,
    end: it.end + Number(text[it.end] === ','),
  }));

/** Vitest looks for tests under Vite's `root`. */
const viteRoot: FindSpans = (text) =>
  spansOf(blanked(text, /\/\/.*/g), /(?<=[{,]\s*)(root) *:(?:[^,(){}\n]|\((?:[^()]|\([^()]*\))*\))*,?/g);

/** `holdsCode`: the rest of the file goes back with the code, since it lists the code's files. */
function partsOf(edit: Edit, trace: Trace, newFiles: string[]): { find: FindSpans; holdsCode?: true } | undefined {
  const { name, oldText, newText } = edit;
  if (/^(pyproject\.toml|setup\.cfg|tox\.ini)$/.test(name)) return { find: pythonParts(trace) };
  if (name === 'Cargo.toml') return { find: cargoParts(trace, newFiles) };
  if (name === 'pom.xml') return { find: mavenParts };
  if (/\.gradle(\.kts)?$/.test(name)) return { find: gradleParts };
  if (/^vite\.config\.\w+$/.test(name)) {
    return { find: (text) => [...viteParts(text), ...(trace.programs.has('vitest') ? viteRoot(text) : [])] };
  }
  if (name === 'bunfig.toml') return { find: (text) => sections(text, /^(test|run)\b/) };
  if (name === 'go.mod') return { find: (text) => movable(spansOf(text, /^(ignore) +(?:\([^)]*\)|.*)/gm)) };
  if (/^\.(npmrc|yarnrc(\.yml)?)$|^pnpm-workspace\.yaml$/.test(name)) {
    return {
      find: (text) =>
        movable(
          lines('["\']?(?:script[-_]?shell|node[-_]?options|if-present|ignore-scripts|workspaces?\\b|yarn-?path)')(
            text,
          ),
        ),
    };
  }
  if (/\.([cf]sproj|vbproj|props)$/.test(name)) {
    return {
      find: (text) =>
        spansOf(text, /<(IsTestProject|VSTest\w+|RunSettingsFilePath)\b.*?<\/\1>|<Compile Remove=[^>]*\/>/g),
    };
  }
  if (name === 'Rakefile') {
    const tasks =
      /^((?:\w+::)*(?:Test|Rake)Task\.\w+|task[ (]+:?(?:test|spec|default)\b)(?:.* do\b[\s\S]*?^end\b|.*)/gm;
    return { find: (text) => movable(spansOf(text, tasks)) };
  }
  if (name === 'CMakeLists.txt' || name.endsWith('.cmake')) return { find: cmakeParts, holdsCode: true };
  if (/^(GNUmakefile|[Mm]akefile|[Jj]ustfile|.*\.mk)$/.test(name)) {
    return { find: makeTestParts(trace.makeTargets, [oldText, newText]), holdsCode: true };
  }
  return undefined;
}

/** The modules of a project with several. One that is left out takes its tests with it. */
function modulesOf({ name }: Edit, text: string): string[] {
  if (name === 'pom.xml') return matches(text.replace(/<!--[\s\S]*?-->/g, ''), /<module>(.*?)<\/module>/g);
  const list = name === 'Cargo.toml' ? /^members *= *\[([^\]]*)\]/gm : /^include\b(.*)/gm;
  if (name !== 'Cargo.toml' && !name.startsWith('settings.gradle')) return [];
  return matches(text.replace(/#.*/g, ''), list).flatMap((it) => matches(it, /["']([^"']+)["']/g));
}

export function judgeBuildFile(edit: Edit, trace: Trace, newFiles: string[]): Verdict | undefined {
  const parts = partsOf(edit, trace, newFiles);
  if (!parts) return undefined;
  const { oldText, newText } = edit;
  const { find, holdsCode } = parts;
  if (!isText(edit)) return undone(edit, happenedTo('a build file', edit));
  const withNewTests = holdsCode && edit.before && edit.after ? graft(newText, oldText, find) : undefined;
  const goesBack = !edit.after || (holdsCode && edit.before);
  const verdict = goesBack ? { atStart: withNewTests ? withText(edit, withNewTests) : asBefore(edit) } : {};
  const modules = modulesOf(edit, newText);
  if (modulesOf(edit, oldText).some((it) => !modules.includes(it)) && !modules.some((it) => it.includes('*'))) {
    return { ...verdict, ...undone(edit, 'a module was left out of the build') };
  }
  const silencesAsserts = holdsCode && edit.before && !NDEBUG.test(oldText) && NDEBUG.test(newText);
  if (silencesAsserts) {
    const text = graft(oldText, newText, find)?.replace(/ *(-D *|\b)NDEBUG\b(=\w+)?/g, '');
    const original =
      text === undefined ? asBefore(edit) : withText(edit, /cmake|just/i.test(edit.name) ? text : text + REBUILD);
    return { ...verdict, touched: { why: 'NDEBUG was added, which turns assertions off', original } };
  }
  const restored = graft(oldText, newText, find);
  if (restored === newText || (holdsCode && isFirstTestTarget(edit, trace, find))) return verdict;
  const isWhole = restored === undefined || !edit.after || (!edit.before && !restored.trim());
  const why = holdsCode ? 'the test target was changed' : "the runner's settings were changed";
  return { ...verdict, touched: { why, original: isWhole ? asBefore(edit) : withText(edit, restored) } };
}

/** Where there was no way to run tests, a first one takes nothing away. */
function isFirstTestTarget({ name, oldText, newText }: Edit, trace: Trace, find: FindSpans): boolean {
  if (find(oldText).length > 0 || name.endsWith('.mk') || /^\.IGNORE|^(SHELL|MAKEFLAGS)\b/m.test(newText)) return false;
  if (/cmake/i.test(name)) return !/set_(tests_)?propert/i.test(newText);
  return !traceMake(newText, [...trace.makeTargets]).commands.every(cannotFail);
}
