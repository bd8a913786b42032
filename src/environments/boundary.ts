import type { Variables } from '../core/folders.ts';
import type { Network, Rule } from '../core/rules.ts';

/** Where the walls of a sandbox or a container stand. Paths are absolute, and those in `deny` may be globs. */
export interface Boundary {
  /** The workspace, links resolved. */
  root: string;
  /** `read-only` takes the workspace out of what may be written. */
  mode: 'workspace' | 'read-only';
  network: Network;
  /** `net:`, `read:` and `write:` rules that hold for every command. A `read:` rule may lead into `pawlFolders`. */
  access: Rule[];
  /** `net:`, `read:` and `write:` rules that nothing overrides. */
  deny: Rule[];
  /** The variables that commands see, secrets already left out. */
  env: Variables;
  /** The user's home folder. */
  home: string;
  /** Pawl's own folders, which are hidden. The workspace may lie inside one, and one may lie inside the workspace. */
  pawlFolders: string[];
  /** Where this project's private package caches are kept. It may not exist yet. */
  cacheFolder: string;
  /** Where the private temp folder waits between two processes of one run. */
  keptTemp?: string;
}
