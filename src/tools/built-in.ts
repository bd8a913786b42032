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

export function builtInTools(seen: SeenFiles, jobs: Jobs): Tool[] {
  return [bashTool(jobs), jobTool(jobs), readTool(seen), editTool(seen), writeTool(seen), searchTool(), listTool()];
}
