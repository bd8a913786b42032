// Wiring: what users plug in.
import type { Extension } from '../../loop/extension.ts';
import { demandsSandbox } from '../settings/policy.ts';
import { type ProgramFile, programFiles, programWarnings } from '../settings/programs.ts';
import { openFolderInstructions } from './folder-instructions.ts';
import { openMemory } from './memory.ts';
import { isOffered } from './offered.ts';
import { openCode, openHooks, openMcp, openOwnTools } from './on-demand.ts';
import { openScreen } from './screen.ts';
import { openSkills } from './skills.ts';
import type { Surroundings } from './surroundings.ts';
import { openWeb } from './web.ts';
import { openWorkers } from './workers.ts';

type Opener = (around: Surroundings, trusted: ProgramFile[], all: ProgramFile[]) => Promise<Extension | undefined>;

const OWN = [openMemory, openSkills, openFolderInstructions, openWeb, openScreen, openWorkers];
/** These start programs, once for a run and all its workers. */
const SHARED = [openOwnTools, openMcp];

/** `owned` hears of each as it opens, so that a failure of a later one leaves none running. */
export async function openExtensions(surroundings: Surroundings, owned: (extension: Extension) => Extension) {
  const { setup } = surroundings;
  const { duty, settings } = setup;
  const files = programFiles(duty?.top ?? setup);
  const policy = setup.policies.find(demandsSandbox);
  const trusted = files.filter(({ isTrusted }) => isTrusted);
  const offering = (extension: Extension): Extension => ({
    ...extension,
    findTool: (name) => (isOffered(settings.offeredTools, name) ? extension.findTool?.(name) : undefined),
  });
  async function openAll(openers: Opener[]): Promise<Extension[]> {
    const opened: Extension[] = [];
    for (const open of duty && settings.offeredTools?.length === 0 ? [] : openers) {
      const extension = await open(surroundings, policy ? [] : trusted, files);
      if (extension) opened.push(offering(owned(extension)));
    }
    return opened;
  }

  const own = [...(setup.host ? [setup.host.open(surroundings.redaction)] : []), ...(await openAll(OWN))];
  const shared = duty ? duty.lent.map(offering) : await openAll(SHARED);
  // Hooks come last, so that they see the call that is really made.
  const extensions = [...own, ...shared, ...(duty?.extensions ?? []), ...(await openAll([openCode, openHooks]))];
  const lent = shared.map(({ tools, findTool, reviseCall, prompt }) => ({ tools, findTool, reviseCall, prompt }));
  const programs = trusted.flatMap(({ named }) => named.map(({ path }) => path));
  return { extensions, lent, programs, warnings: duty ? [] : programWarnings(files, policy?.file) };
}
