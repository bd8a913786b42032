// The extensions whose code loads only once the settings ask for them.
import type { Extension } from '../../loop/extension.ts';
import { disablesHooks, type ProgramFile } from '../settings/programs.ts';
import type { CodeActions } from './code-actions.ts';
import { serverFiles } from './mcp-files.ts';
import type { OpenExtension, Surroundings } from './surroundings.ts';

export const isCodeActions = (extension: Extension): extension is CodeActions => 'asCode' in extension;

export const openCode: OpenExtension = async (surroundings) =>
  surroundings.setup.settings.actions === 'code'
    ? (await import('./code-actions.ts')).codeActions(surroundings)
    : undefined;

export async function openHooks(surroundings: Surroundings, trusted: readonly ProgramFile[]) {
  const files = trusted.filter(({ defines }) => defines.hooks !== undefined);
  if (files.length === 0 || trusted.some(disablesHooks)) return undefined;
  return (await import('./open-hooks.ts')).startHooks(surroundings, files);
}

export async function openOwnTools(surroundings: Surroundings, trusted: readonly ProgramFile[]) {
  const files = trusted.filter(({ defines }) => defines.toolModules !== undefined);
  return files.length ? (await import('./open-modules.ts')).loadModules(surroundings, files) : undefined;
}

/** It looks at every file, trusted or not: each server is judged by itself, and any definition may hold a key. */
export async function openMcp(surroundings: Surroundings, _trusted: unknown, all: readonly ProgramFile[]) {
  const { terms } = surroundings.trail;
  const earlier = terms?.tools.filter(
    ({ name }) => /^mcp_(_|search$|call$)/.test(name) && !terms.customTools.includes(name),
  );
  const files = serverFiles(surroundings.setup, all);
  if (!earlier?.length && files.length === 0) return undefined;
  return (await import('./mcp-extension.ts')).mcpExtension(surroundings, files, earlier);
}
