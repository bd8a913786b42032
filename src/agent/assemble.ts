// Wiring: joins the parts of one run into what the loop and the supervisor work with.
import { observationLimit } from '../context/capture.ts';
import type { Terms } from '../core/events.ts';
import { specOf } from '../core/model.ts';
import type { Check } from '../core/outcome.ts';
import { markerGuard } from '../guards/markers.ts';
import { ownCheckGuard } from '../guards/own-check.ts';
import { scopeGuard, scopeWarnings } from '../guards/scope.ts';
import { watchFiles } from '../loop/file-watch.ts';
import { hearUser } from '../loop/hear-user.ts';
import type { LoopParts } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import type { Supervision } from '../supervisor/supervision.ts';
import { describeStopped } from '../tools/shell/jobs.ts';
import { withExtensions } from './extensions/offered.ts';
import { isCodeActions } from './extensions/on-demand.ts';
import type { Opened } from './open-parts.ts';
import { changedFiles } from './parts/changed-files.ts';
import { permissionGuardFor, permissionsFor } from './parts/permitting.ts';
import { afterEditHook, supervisionFor } from './parts/supervision.ts';
import { recordable } from './settings/recorded.ts';
import { limitsOf } from './settings/settings.ts';
import { localUser, type Setup } from './setup.ts';

export interface Assembly extends Opened {
  parts: LoopParts;
  supervision: Supervision;
  terms: Terms;
  /** Holds what a command changed before a crash to the scope. Gives what the model should be told. */
  keepScope(run: Run, from: string | undefined, changed: readonly string[]): Promise<string | undefined>;
  /** Stops the run's jobs, and gives the files that it leaves changed. */
  windUp(run: Run): Promise<string[]>;
}

export function assemble(setup: Setup, opened: Opened, checks: Check[]): Assembly {
  const { settings, workspace: root, isPlanning, attendance } = setup;
  const { model, otherModel, scope, walls, environment, snapshots, redaction } = opened;
  const { extensions } = opened;
  const { seen, jobs } = opened.toolbox;
  const tools = withExtensions(opened.toolbox.tools, extensions, settings.offeredTools);
  const code = extensions.find(isCodeActions)?.asCode(tools, seen);
  const isBusy = () => jobs.running().length > 0;
  const hasDaemons = () => environment.confinement?.hasDaemons?.() ?? false;
  const files = watchFiles({
    root,
    snapshots,
    scope,
    isBusy,
    hasDaemons,
    onChange: redaction.lookAt,
    redact: redaction.text,
  });
  const permissions = permissionsFor(setup, opened);
  const inbox = attendance?.inbox ?? setup.inbox;
  const parts: LoopParts = {
    model,
    otherModel,
    givenWindow: settings.contextWindow,
    scope,
    environment,
    // A model that calls one of the others directly gets what it would without code.
    tools: code ? [code.tool, ...tools] : tools,
    extensions,
    hearUser: inbox && ((run) => hearUser(run, parts, inbox)),
    guards: [
      ...(attendance ? [attendance.guard] : []),
      redaction.guard,
      markerGuard(redaction.markerIn),
      ...(scope ? [scopeGuard(scope, environment)] : []),
      permissionGuardFor(setup, opened, permissions),
      seen.guardFor(environment),
      ...(tools.some(({ name }) => name === 'propose_check') ? [ownCheckGuard] : []),
      ...extensions.flatMap(({ guard }) => guard ?? []),
    ],
    redactor: redaction,
    withheldIn: redaction.withheldIn,
    maxChars: observationLimit(model.contextWindow),
    files: { ...files, changed: (run) => changedFiles(setup, snapshots, run.state) },
  };

  async function stopJobs(run: Run): Promise<number> {
    const stopped = await jobs.stopAll();
    await files.settle(run);
    if (stopped.length) await run.record({ type: 'warning', message: describeStopped(stopped, redaction.text) });
    return stopped.length;
  }

  const assembled = { ...opened, parts, permissions, stopJobs };
  return {
    ...opened,
    warnings: [
      ...opened.warnings,
      ...extensions.flatMap(({ warnings = [] }) => warnings),
      ...(scope ? scopeWarnings(scope, root) : []),
    ],
    parts: { ...parts, afterStep: afterEditHook(setup, assembled) },
    supervision: supervisionFor(setup, assembled),
    keepScope: files.catchUp,
    terms: {
      model: model.id,
      tools: tools.map(specOf),
      code: code?.terms,
      customTools: setup.tools?.map(({ name }) => name) ?? [],
      checks,
      limits: limitsOf(settings),
      approve: settings.approve,
      walls,
      isPlanning: isPlanning || undefined,
      isAttended: attendance && true,
      actor: setup.actor ?? localUser(),
      settings: recordable(setup),
    },
    windUp: (run) => stopJobs(run).then(() => parts.files.changed(run)),
  };
}
