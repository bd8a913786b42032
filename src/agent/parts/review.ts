// Wiring: the reviewer's model, and tools that only read.
import { observationLimit } from '../../context/capture.ts';
import type { Review } from '../../core/proof.ts';
import { type Permissions, permissionGuard } from '../../guards/permission.ts';
import { newHeader } from '../../journal/new-header.ts';
import type { LoopParts } from '../../loop/parts.ts';
import type { Run } from '../../loop/run.ts';
import { runReview } from '../../supervisor/run-review.ts';
import type { TrialGround } from '../../supervisor/trials/run-trial.ts';
import { builtInTools } from '../../tools/built-in.ts';
import { createSeenFiles } from '../../tools/files/seen-files.ts';
import { createJobs } from '../../tools/shell/jobs.ts';
import { withTraces } from '../events/tracer.ts';
import type { Opened } from '../open-parts.ts';
import { limitsOf } from '../settings/settings.ts';
import type { Setup } from '../setup.ts';

const TOOLS = ['read', 'search', 'list'];

type Parent = Opened & { parts: LoopParts; permissions: Permissions };

export async function review(setup: Setup, parent: Parent, run: Run, ground: TrialGround): Promise<Review | undefined> {
  const changes = (await ground.changes(run)).filter(({ isIgnored }) => !isIgnored);
  if (changes.length === 0) return undefined;
  const header = { ...newHeader(setup.workspace), project: setup.project, parent: run.id };
  return runReview(run, changes, {
    header,
    store: setup.store,
    parts: await reviewerParts(setup, parent),
    walls: parent.walls,
    limits: limitsOf(setup.settings),
    listen: withTraces(setup, header, () => {}),
  });
}

async function reviewerParts({ workspace }: Setup, { parts, permissions, redaction }: Parent): Promise<LoopParts> {
  const own = await parts.otherModel('review');
  const model = own ?? parts.model;
  const tools = builtInTools({ seen: createSeenFiles(workspace), jobs: createJobs() });
  return {
    ...parts,
    model,
    givenWindow: own ? undefined : parts.givenWindow,
    maxChars: observationLimit(model.contextWindow),
    scope: undefined,
    afterStep: undefined,
    hearUser: undefined,
    extensions: [],
    tools: tools.filter(({ name }) => TOOLS.includes(name)),
    guards: [redaction.guard, permissionGuard(permissions)],
  };
}
