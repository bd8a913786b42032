/** A file's content, or a link's target. */
export interface FileVersion {
  kind: 'file' | 'link';
  mode: number;
  bytes: Uint8Array;
}

/** One path that the agent leaves different. It is relative to the workspace, and a side is absent where nothing is there. */
export interface ChangedFile {
  path: string;
  before?: FileVersion;
  after?: FileVersion;
  /** Git ignores it. */
  isIgnored: boolean;
}

/** What a trial has at a path in place of what the workspace has. With no `version`, it has nothing there. */
export interface Override {
  path: string;
  version?: FileVersion;
}
