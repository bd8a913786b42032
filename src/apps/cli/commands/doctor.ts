import { execFileSync } from 'node:child_process';
import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { configuredServers, problemsIn } from '../../../agent/extensions/mcp-servers.ts';
import { openModel } from '../../../agent/parts/open-model.ts';
import { choosePlace } from '../../../agent/parts/walls.ts';
import { settingsFromFlags } from '../../../agent/settings/from-text.ts';
import { idleRuleWarnings, programFiles } from '../../../agent/settings/programs.ts';
import { providerOf } from '../../../agent/settings/settings.ts';
import { isHosted, keyFile, keyVariableIn, typedKeys } from '../../../agent/settings/typed-keys.ts';
import { checksFor, foldersFor, type Setup, setUp } from '../../../agent/setup.ts';
import { attempt, messageOf, usageError } from '../../../core/errors.ts';
import { formatBytes, MIB, shellQuote } from '../../../core/format.ts';
import { NO_USAGE } from '../../../core/usage.ts';
import { VERSION } from '../../../core/version.ts';
import { loadInstructions } from '../../../extensions/instructions.ts';
import { withoutSecrets } from '../../../extensions/secrets.ts';
import { describeEmbedded } from '../../../models/local/status.ts';
import { PROVIDERS } from '../../../models/providers.ts';
import { EMBEDDED } from '../../common/first-run/embedded.ts';
import { describeModelSource } from '../../common/first-run/remember.ts';
import { FLAGS } from '../command-flags.ts';
import { parseFlags } from '../flags.ts';
import { printJson, stdout } from '../terminal.ts';
import { listPrograms } from './doctor/programs.ts';

type Finding = { status: 'ok' | 'note' | 'problem'; detail: string };

const ok = (detail: string): Finding => ({ status: 'ok', detail });
const note = (detail: string): Finding => ({ status: 'note', detail });
const problem = (detail: string): Finding => ({ status: 'problem', detail });

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('doctor', args, FLAGS.doctor);
  if (flags.positionals.length) throw usageError('pawl doctor takes no arguments. See: pawl doctor --help');
  let exitCode = 0;

  async function examine(name: string, look: () => Finding | Promise<Finding>): Promise<void> {
    const { status, detail } = await (async () => look())().catch((error) => problem(messageOf(error)));
    if (status === 'problem') exitCode = 1;
    if (flags.has('json')) return printJson({ type: 'finding', name, status, detail });
    stdout.write(status.padEnd(9), ({ ok: 'green', note: 'yellow', problem: 'red' } as const)[status]);
    stdout.write(`${name.padEnd(14)}${detail.replaceAll('\n', `\n${' '.repeat(23)}`)}\n`);
  }

  await examine('pawl', () => nodeVersion());
  await examine('bash', () => program('bash', problem('Not found. Commands and checks need it on the PATH.')));
  await examine('git', () => program('git', note('Not found. Forks will be plain folders.')));
  await examine('ripgrep', async () => program((await import('@vscode/ripgrep')).rgPath, problem('Reinstall Pawl.')));
  await examine('data folder', () => writable(foldersFor(process.env).data));

  let setup: Setup | undefined;
  await examine('settings', () => {
    setup = setUp({ ...settingsFromFlags(flags.value), cwd: flags.value('C'), trust: flags.has('trust') });
    if (setup.warnings.length) return note(setup.warnings.join('\n'));
    return ok(setup.files.join(', ') || `Defaults. Yours would go in ${setup.folders.config}/config.json.`);
  });
  const loaded = setup;
  if (!loaded) return exitCode;
  await examine('sandbox', () => sandbox(loaded));
  await examine('model', () => model(loaded));
  if (loaded.model) await examine('model source', () => ok(describeModelSource(loaded)));
  const key = keySource(loaded);
  if (key) await examine('key', () => key);
  await examine('checks', () => checks(loaded));
  await examine('instructions', () => instructions(loaded));
  for (const { name, lines, doubts } of listPrograms(loaded))
    await examine(name, () => (doubts.length ? note : ok)([...lines, ...doubts].join('\n')));
  const leftOut = [...problemsIn(configuredServers(loaded)), ...idleRuleWarnings(programFiles(loaded))];
  if (leftOut.length) await examine('left out', () => note(leftOut.join('\n')));
  return exitCode;
}

function nodeVersion(): Finding {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  const versions = `${VERSION} on Node ${process.versions.node}, ${process.platform}-${process.arch}`;
  return major > 20 || (major === 20 && minor >= 20)
    ? ok(versions)
    : problem(`${versions}. It needs Node 20.20 or later.`);
}

function program(path: string, missing: Finding): Finding {
  try {
    const output = execFileSync(path, ['--version'], { encoding: 'utf8', timeout: 5000, stdio: 'pipe' });
    return ok(output.split('\n')[0] ?? '');
  } catch {
    return missing;
  }
}

/** Really starts it, as a run would. */
async function sandbox(setup: Setup): Promise<Finding> {
  const { walls, warnings, open } = await choosePlace(setup);
  if (!walls.by) return note(warnings[0] ?? 'Turned off.');
  const environment = await open(withoutSecrets(setup.env, []).env, []);
  await environment.confinement?.ready().finally(() => environment.close());
  return ok(walls.by);
}

function writable(folder: string): Finding {
  let existing = folder;
  while (!existsSync(existing)) existing = dirname(existing);
  try {
    if (!statSync(existing).isDirectory()) throw new Error(`${existing} is not a folder`);
    accessSync(existing, constants.W_OK);
  } catch (error) {
    return problem(`${folder} cannot be written (${messageOf(error)}). Set PAWL_HOME to a folder that can.`);
  }
  const { bavail, bsize } = statfsSync(existing);
  const summary = `${folder}, ${formatBytes(bavail * bsize)} free`;
  return bavail * bsize < 10 * MIB ? problem(`${summary}. Free some space.`) : ok(summary);
}

async function model(setup: Setup): Promise<Finding> {
  const id = typeof setup.model === 'string' ? setup.model : undefined;
  if (id?.endsWith('.gguf') && id.startsWith('local//')) {
    return existsSync(id.slice('local/'.length)) ? ok(id) : problem(`${id}: there is no such file.`);
  }
  if (!id || id === EMBEDDED) {
    const { model: name, downloadBytes } = await describeEmbedded(setup.folders.data);
    const lead = id ? '' : "None is set, and no provider's key was found. ";
    if (downloadBytes === 0) return ok(`${lead}The embedded ${name} is installed.`);
    const next = id ? '' : ' To choose a model, run: pawl';
    return note(`${lead}The embedded ${name} needs a download of about ${formatBytes(downloadBytes)}.${next}`);
  }
  // Opening an embedded model would download it.
  if (id.startsWith('local/')) return note(`${id} is fetched and loaded when a run starts.`);
  const opened = await openModel(setup);
  const isPriced = (await opened.cost({ ...NO_USAGE, input: 1 })) !== null;
  await opened.close?.();
  return isPriced ? ok(id) : note(`${id}. Its price is unknown, so --max-cost cannot stop a run.`);
}

function keySource({ model: id, env, folders }: Setup): Finding | undefined {
  const provider = providerOf({ model: String(id) });
  const variable = isHosted(provider) ? keyVariableIn(env, provider) : undefined;
  const file = keyFile(folders.data);
  const mode = attempt(() => statSync(file).mode);
  if (mode === undefined) return variable ? ok(variable) : undefined;
  if (mode & 0o077) return problem(`Others can read ${file}. Run: chmod 600 ${shellQuote(file)}`);
  if (!variable && isHosted(provider) && env[PROVIDERS[provider].keyVariables[0]])
    return ok(`Stored in ${file}. Delete that file to remove it.`);
  const origins = typedKeys(folders.data).map(({ origin }) => origin);
  if (origins.length === 0) return note(`${file} holds no key that can be read. Delete it, and type the key again.`);
  return ok(`${variable ?? 'None is used'}. ${file} holds keys for ${origins.join(', ')}.`);
}

function checks(setup: Setup): Finding {
  const found = checksFor(setup).map(({ command, source }) => `${command} (${source})`);
  return found.length ? ok(found.join('\n')) : note('None, so runs end unverified. Give one with --check.');
}

function instructions({ workspace, folders }: Setup): Finding {
  const { instructions: found, warnings } = loadInstructions(workspace, folders.config);
  return warnings.length ? note(warnings.join('\n')) : ok(found.map(({ source }) => source).join(', ') || 'None.');
}
