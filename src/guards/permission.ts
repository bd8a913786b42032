import { relative } from 'node:path';
import { type ApprovalMode, CONTINUE, type Guard, type Question } from '../core/guard.ts';
import type { ToolCall } from '../core/messages.ts';
import type { Check } from '../core/outcome.ts';
import type { Effect } from '../core/tool.ts';

const UNSANDBOXED = 'Commands run without a sandbox';
const ASKS_ALWAYS = '--approve ask is set';
/** What is written here runs later, or steers later runs. */
const CONTROL_FOLDERS = ['.git', '.pawl'];

export function permissionGuard(mode: ApprovalMode, workspace: string): Guard {
  function riskOfWriting(path: string): string | undefined {
    const parts = relative(workspace, path).split('/');
    if (parts[0] === '..') return 'The file is outside the workspace';
    const folder = parts.find((part) => CONTROL_FOLDERS.includes(part.toLowerCase()));
    return folder && `Files in ${folder} decide what runs later`;
  }

  function questionFor(call: ToolCall, effect: Effect): Question | undefined {
    switch (effect.type) {
      case 'read':
      case 'jobs':
        return undefined;
      case 'command':
        return { action: 'Run a command', detail: effect.command, why: UNSANDBOXED, rules: [] };
      case 'write': {
        const why = riskOfWriting(effect.path) ?? (mode === 'ask' ? ASKS_ALWAYS : undefined);
        return why ? { action: `Change ${effect.path}`, detail: effect.preview, why, rules: [] } : undefined;
      }
      case 'other':
        return mode === 'ask'
          ? { action: `Call ${call.name}`, detail: call.arguments, why: ASKS_ALWAYS, rules: [] }
          : undefined;
    }
  }

  return {
    beforeCall(call, effect) {
      const question = mode === 'auto' ? undefined : questionFor(call, effect);
      return question ? { type: 'ask', question, access: [] } : CONTINUE;
    },
  };
}

/** A check that the user wrote is theirs to run. One that came from the project is a command like any other. */
export function questionForCheck(mode: ApprovalMode, { command, source }: Check): Question | undefined {
  if (mode === 'auto' || source === 'given' || source === 'settings') return undefined;
  return { action: "Run the project's check", detail: command, why: UNSANDBOXED, rules: [] };
}
