import type { Tool } from '../core/tool.ts';
import { bashTool } from './bash.ts';
import { editTool } from './edit.ts';
import type { SeenFiles } from './files/seen-files.ts';
import { jobTool } from './job.ts';
import { listTool } from './list.ts';
import { readTool } from './read.ts';
import { searchTool } from './search.ts';
import type { Jobs } from './shell/jobs.ts';
import { writeTool } from './write.ts';

/** What the tools of one run share. */
export interface ToolMemory {
  seen: SeenFiles;
  jobs: Jobs;
}

export const BUILT_IN: Record<string, (memory: ToolMemory) => Tool> = {
  bash: ({ jobs }) => bashTool(jobs),
  job: ({ jobs }) => jobTool(jobs),
  read: ({ seen }) => readTool(seen),
  edit: ({ seen }) => editTool(seen),
  write: ({ seen }) => writeTool(seen),
  search: searchTool,
  list: listTool,
};
