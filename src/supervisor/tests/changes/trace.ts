// Follows the checks through package scripts, make targets and shell scripts, as those were at the start.
import { posix } from 'node:path';
import { parse } from 'jsonc-parser';
import picomatch from 'picomatch';
import { isObject } from '../../../core/json.ts';
import { readArguments } from '../../../syntax/shell/options.ts';
import { readCommand } from '../../../syntax/shell/read-command.ts';
import { programName, UNKNOWN, withoutGlobs } from '../../../syntax/shell/words.ts';
import { matches, type ReadAtStart, upFrom } from './edit.ts';
import { isJudge, isJudgeName, isShellScript } from './judges.ts';
import { MAKEFILES, traceMake } from './makefile.ts';
import { type Call, expectedOutputs, runBare, runInLoop } from './uses.ts';

export interface Trace {
  /** Programs and their subcommands, such as `eslint` and `clippy`. */
  programs: Set<string>;
  /** Where commands run. */
  folders: Set<string>;
  /** Names of package scripts. */
  scripts: Set<string>;
  makeTargets: Set<string>;
  /** Files that are run as programs. */
  run: Set<string>;
  /** Files, folders and patterns that a test runner is given. */
  given: Set<string>;
  /** Every command that was reached. */
  calls: Call[];
  /** Files that a test script or target runs for their verdict alone. */
  bare: Set<string>;
  /** Match the files that an output is compared with. */
  expected: RegExp[];
  /** Files that an option names as settings, or as code to load first. */
  loaded: Set<string>;
}

const ROOT = '/workspace';
const MAX_COMMANDS = 500;
const INTERPRETER = /^(node|tsx|ts-node|bun|deno|python[\d.]*|ruby|php|perl|(ba|z|da)?sh|source|\.)$/;
const RUNNER = /^(pytest|unittest|vitest|jest|mocha|ava|tape?|jasmine|playwright|rspec|phpunit|bats|prove|ctest)$/;
const NAMES_NO_TEST = /^--[\w.-]*(output[\w.-]*|xml|html|cov|directory|destination|ignore|exclude|temp|related\w*)$/i;
const LOADING = `-r --require --import --loader --experimental-loader --test-reporter --config --config-file --rcfile
  --setupFiles --setupFilesAfterEnv --globalSetup --file --bootstrap --configuration --settings`;
const MANAGER_OPTIONS = '-C --prefix --dir --cwd -w --workspace -F --filter';

export async function traceChecks(checks: readonly string[], read: ReadAtStart): Promise<Trace> {
  const set = () => new Set<string>();
  const trace: Trace = {
    given: set(),
    calls: [],
    bare: set(),
    expected: [],
    programs: set(),
    folders: set(),
    scripts: set(),
    makeTargets: set(),
    run: set(),
    loaded: set(),
  };
  const seen = set();

  async function follow(command: string, folder: string, script = 'sh') {
    if (seen.has(`${folder}\0${command}`) || seen.size >= MAX_COMMANDS) return;
    seen.add(`${folder}\0${command}`);
    // The usual ways for a script to find its neighbours.
    const source = command.replace(
      /\$\(dirname (-- )?"?\$\{?(0|BASH_SOURCE(\[0\])?)\}?"?\)|\$\{0%\/\*\}/g,
      posix.join(ROOT, posix.dirname(script)),
    );
    const surroundings = {
      folder: posix.join(ROOT, folder),
      home: '/home',
      isFolder: () => true,
      gitAlias: () => undefined,
    };
    for (const pattern of runInLoop(source)) trace.given.add(inside(folder, pattern) ?? '');
    for (const { words, folders, outputs } of readCommand(source, surroundings).parts) {
      const [program = '', ...args] = words.map(withoutGlobs);
      for (const place of folders.map((it) => inside('.', it) ?? folder)) {
        trace.calls.push({ name: programName(program), args, folder: place, outputs: outputs.map((it) => it.path) });
        await followProgram(program, args, place);
      }
    }
  }

  function noteBare(command: string, folder: string) {
    for (const word of runBare(command)) trace.bare.add(inside(folder, word) ?? '');
  }

  async function followProgram(program: string, args: string[], folder: string) {
    const name = programName(program);
    trace.folders.add(folder);
    trace.programs.add(name);
    if (/^(cargo|go|deno|next)$/.test(name) && args[0]) trace.programs.add(args[0]);
    const short = /^(pytest|jest|vitest|eslint|playwright|phpunit|rubocop)$/.test(name) ? ' -c' : '';
    const loading = `${LOADING}${short}`.split(/\s+/);
    const isNodeTest = INTERPRETER.test(name) && args.includes('--test');
    const options = readArguments(
      // It would be read as short for `--test-reporter`.
      args.filter((word) => word !== '--test'),
      `${loading.join(' ')} -m -W -X -e -c`,
      INTERPRETER.test(name) ? 'first' : 'mixed',
    );
    if (
      INTERPRETER.test(name) ||
      /^(pytest|vitest|jest|mocha|ava|playwright|\w{2,5}lint|mypy|ruff|rspec|phpunit|mvnw?)$/.test(name)
    ) {
      for (const value of options.values(...loading)) trace.loaded.add(inside(folder, value) ?? '');
    }
    if (
      /^(npm|pnpm|yarn|bun|composer|turbo|lerna|nx|run-[sp]|npm-run-all|concurrently)$/.test(name) ||
      options.has('--run')
    ) {
      await followScripts(args, folder);
    }
    if (/^(g?make|just)$/.test(name)) await followMake(name, args, folder);
    const [module] = name.startsWith('python') ? options.values('-m') : [];
    const [operand] = options.operands.filter((word) => word !== 'run');
    if (RUNNER.test(module ?? name) || isNodeTest) {
      const isValue = (word: string) => NAMES_NO_TEST.test(args[args.indexOf(word) - 1] ?? '');
      for (const word of options.operands.filter((it) => !isValue(it))) trace.given.add(inside(folder, word) ?? '');
    }
    if (module) await followFile(`${module.replaceAll('.', '/')}.py`, folder);
    else if (INTERPRETER.test(name) && operand && !isNodeTest) await followFile(operand, folder);
    if (program.includes('/')) await followFile(program, folder);
  }

  async function followScripts(args: string[], from: string) {
    const options = readArguments(args, MANAGER_OPTIONS);
    const places = options.values(...MANAGER_OPTIONS.split(' ')).flatMap((place) => inside(from, place) ?? []);
    const wanted = options.operands
      .map((word) => (/^(t|tst)$/.test(word) ? 'test' : word.replace(/^npm:/, '')))
      .filter(Boolean);
    for (const name of wanted) for (const prefix of ['pre', '', 'post']) trace.scripts.add(prefix + name);
    for (const folder of [...places, ...upFrom(from)]) {
      const text =
        (await read(posix.join(folder, 'package.json'))) ?? (await read(posix.join(folder, 'composer.json')));
      if (text === undefined) continue;
      const scripts: unknown = parse(text)?.scripts;
      for (const [name, command] of Object.entries(isObject(scripts) ? scripts : {})) {
        const isWanted = (it: string) =>
          [it, `pre${it}`, `post${it}`].includes(name) || (it.includes('*') && picomatch.isMatch(name, it));
        if (!wanted.some(isWanted)) continue;
        for (const prefix of ['pre', '', 'post']) trace.scripts.add(prefix + name);
        if (/^test(:|$)/.test(name)) noteBare([command].flat().join('\n'), folder);
        await follow([command].flat().join('\n'), folder);
      }
      return;
    }
  }

  async function followMake(program: string, args: string[], from: string) {
    const options = readArguments(args, '-C -f -I --directory --file');
    const folder = inside(from, options.values('-C', '--directory')[0] ?? '.') ?? from;
    const goals = options.operands.filter((word) => !/=|^\d+$/.test(word));
    trace.folders.add(folder);
    for (const goal of goals) trace.makeTargets.add(goal);
    for (const name of [
      ...options.values('-f', '--file'),
      ...(program === 'just' ? ['justfile', 'Justfile'] : MAKEFILES),
    ]) {
      const text = await readInside(folder, name);
      if (text === undefined) continue;
      const included = matches(text, /^-?include +(\S+)/gm).map((path) => readInside(folder, path));
      const { targets, commands, testCommands } = traceMake([text, ...(await Promise.all(included))].join('\n'), goals);
      for (const target of targets) trace.makeTargets.add(target);
      noteBare(testCommands.join('\n'), folder);
      for (const command of commands) await follow(command, folder);
      return;
    }
  }

  async function followFile(word: string, folder: string) {
    const path = inside(folder, word);
    if (!path || trace.run.has(path)) return;
    trace.run.add(path);
    const text = await read(path);
    if (text === undefined) {
      if (!/\.\w+$/.test(path)) trace.run.add(`${path}.js`);
    } else if (isShellScript(path, text)) await follow(text, folder, path);
    else if (isJudge(path, text)) {
      for (const line of matches(text, /\b(?:spawn|exec|fork|subprocess|system).*/g)) {
        for (const name of matches(line, /[\w./-]+/g).filter(isJudgeName)) await followFile(name, folder);
      }
    }
  }

  const readInside = async (folder: string, word: string) => {
    const path = inside(folder, word);
    return path ? read(path) : undefined;
  };

  for (const check of checks) await follow(check, '.');
  // Where nothing of the project runs, the file that is compared is the work.
  const runsCode = trace.run.size > 0 || ['cargo', 'go', 'java', 'dotnet'].some((it) => trace.programs.has(it));
  return { ...trace, expected: runsCode ? expectedOutputs(trace.calls, inside) : [] };
}

/** The path from the workspace, if it lies inside. A start that cannot be known, as in `$ROOT/x`, is taken to be it. */
export function inside(folder: string, word: string): string | undefined {
  const known = word.startsWith(`${UNKNOWN}/`) ? ROOT + word.slice(1) : word;
  const path = posix.relative(ROOT, posix.resolve(ROOT, folder, known)) || '.';
  return path === '..' || path.startsWith('../') || path.includes(UNKNOWN) ? undefined : path;
}
