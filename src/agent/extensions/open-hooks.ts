// Wiring: from the files that define hooks to a session that has started.
import { join } from 'node:path';
import { readHooks } from '../../extensions/hooks/definitions.ts';
import type { Hook, Setting } from '../../extensions/hooks/fire.ts';
import { createSession } from '../../extensions/hooks/session.ts';
import type { Extension } from '../../loop/extension.ts';
import { listenerFor } from '../events/listeners.ts';
import { changedAmong, namedBy } from '../settings/named-files.ts';
import type { ProgramFile } from '../settings/programs.ts';
import { hookSeams } from './hook-seams.ts';
import { programVariables } from './program-variables.ts';
import type { Surroundings } from './surroundings.ts';

const PERMISSION_MODES = { ask: 'default', risky: 'acceptEdits', auto: 'dontAsk' };

export function hooksIn(files: readonly ProgramFile[]) {
  const hooks: Hook[] = [];
  const warnings: string[] = [];
  const lacking = new Set<string>();
  for (const { path: source, defines, hookFolder: folder, named } of files) {
    const { hooks: defined, problems, unsupported } = readHooks(defines.hooks ?? {});
    for (const hook of defined) {
      const runs = namedBy(hook, folder, named);
      hooks.push({ ...hook, source, folder, changedFiles: () => changedAmong(runs) });
    }
    warnings.push(...problems.map((problem) => `In ${source}, ${problem}, so it is left out.`));
    for (const what of unsupported) lacking.add(`${what} (${source})`);
  }
  if (lacking.size) warnings.push(`Pawl does not run hooks with ${[...lacking].join(', ')}.`);
  return { hooks, warnings };
}

export async function startHooks(around: Surroundings, files: readonly ProgramFile[]): Promise<Extension> {
  const { setup, header, trail, state, redaction, signal } = around;
  const { attendance } = setup;
  const { hooks, warnings } = hooksIn(files);
  const listen = listenerFor(setup, header);
  const setting: Setting = {
    hooks,
    env: programVariables(setup.env),
    common: {
      session_id: header.id,
      transcript_path: join(setup.folders.data, 'runs', header.id, 'journal.jsonl'),
      cwd: setup.workspace,
      permission_mode: setup.isPlanning ? 'plan' : PERMISSION_MODES[setup.settings.approve],
    },
    redact: redaction.text,
    aside: (message) => listen({ type: 'warning', message }, state),
  };

  if (setup.duty) {
    const shared = createSession('other');
    const { guard, reviseCall, opinionOn, afterCall } = hookSeams(around, shared, hooks);
    return { guard, reviseCall, opinionOn, afterCall, ...shared.join(header.id, setting) };
  }

  const kept = await attendance?.keep('hooks', '', async () => createSession('prompt_input_exit'));
  const session = kept ?? createSession('other');
  const tell = (message: string) => warnings.push(message);
  const { halt } = await session.enter(header.id, trail.start !== undefined, setting, { signal, tell });
  return { ...hookSeams(around, session, hooks, halt), warnings, close: kept ? undefined : session.close };
}
