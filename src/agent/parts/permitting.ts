// Wiring: the permissions of one run, and the guard that holds calls to them.
import { attempt } from '../../core/errors.ts';
import type { Guard } from '../../core/guard.ts';
import { hostsIn } from '../../core/rules.ts';
import { realPathOf } from '../../environments/real-path.ts';
import { withOpinions } from '../../guards/opinions.ts';
import { type Permissions, permissionGuard } from '../../guards/permission.ts';
import { planningGuard } from '../../guards/planning.ts';
import type { Opened } from '../open-parts.ts';
import { joinRules } from '../settings/permissions.ts';
import { hostCapOf } from '../settings/policy.ts';
import type { Setup } from '../setup.ts';

export function permissionsFor(setup: Setup, opened: Opened): Permissions {
  const { settings, workspace: root, isPlanning } = setup;
  const { walls, environment, snapshots } = opened;
  const allow = walls.by ? hostsIn(walls.network).map((host) => `net:${host}`) : [];
  // `auto` asks nothing. A program that has changed does not run in any mode.
  const programs = settings.approve === 'auto' ? [] : opened.programs;
  const ask = programs.map((path) => `write:${attempt(() => realPathOf(path)) ?? path}`);
  const rules = joinRules([settings.permissions, { allow, ask }]);
  return {
    // What cannot be taken back, such as a push, needs no write to the workspace.
    mode: (isPlanning || setup.duty?.top.isPlanning) && settings.approve === 'auto' ? 'risky' : settings.approve,
    workspace: root,
    home: setup.home,
    rules: () => rules,
    // What a policy wants asked is asked in every run.
    saved: setup.policies.some(({ permissions }) => permissions?.ask?.length)
      ? []
      : setup.saved.filter((rule) => rules.allow.includes(rule)),
    hostCap: hostCapOf(setup.policies),
    confinement: environment.confinement,
    isShared: setup.isShared,
    isReadOnly: settings.sandbox === 'read-only',
    isHeld: snapshots.isHeld,
  };
}

export function permissionGuardFor(setup: Setup, { extensions, walls }: Opened, permissions: Permissions): Guard {
  const { isPlanning } = setup;
  const mayHooksAllow =
    !isPlanning && !setup.duty?.isReadOnly && setup.policies.every(({ approve }) => (approve ?? 'auto') === 'auto');
  const permission = withOpinions(
    permissionGuard(permissions),
    mayHooksAllow ? permissionGuard({ ...permissions, mode: 'auto' }) : undefined,
    (call) => extensions.map((it) => it.opinionOn?.(call)).find(Boolean),
  );
  if (setup.duty?.isReadOnly) return planningGuard(permission, walls.by !== null, 'worker');
  return isPlanning ? planningGuard(permission, walls.by !== null) : permission;
}
