import type { Environment } from '../core/environment.ts';
import type { Variables } from '../core/folders.ts';
import type { Answer, Question } from '../core/guard.ts';
import type { Model, ModelRole } from '../core/model.ts';
import type { Tool } from '../core/tool.ts';
import type { Workflow } from '../workflows/flow.ts';
import type { AgentEvent } from './events/event-schema.ts';
import type { Settings } from './settings/settings.ts';

/** What is not given here comes from variables and settings files, as it does for the command. */
export interface AgentOptions extends Omit<Settings, 'model' | `${ModelRole}Model` | 'requireCheck' | 'workflow'> {
  /** `provider/name`, or a model from `createModel`, `fromAiSdk` or `pawl/testing`. */
  model?: string | Model;
  /** Takes over in an outage. Like the next four, it is a model, `provider/name` or `provider/name@URL`. */
  fallbackModel?: string | Model;
  /** Takes over when the run is stuck. */
  strongerModel?: string | Model;
  /** Writes the summaries when the context is full. */
  summaryModel?: string | Model;
  reviewModel?: string | Model;
  plannerModel?: string | Model;
  /** Owns the control flow: a function, or the path of a module whose default export is one. */
  workflow?: string | Workflow;
  /** The workspace. By default the environment's root, or else the current folder. */
  cwd?: string;
  /** Tools of your own, offered beside the built-in ones. One with a built-in's name takes its place. */
  tools?: readonly Tool[];
  /** Where commands run. By default, a sandbox on this machine. */
  environment?: Environment;
  /** Stands in for `process.env`: keys, `PAWL_*` settings, and what commands see. */
  env?: Variables;
  /** Use the project's settings even where they widen permissions. */
  trust?: boolean;
  /** The run does not wait for it, and goes on if it throws. */
  onEvent?(event: AgentEvent): unknown;
  /** True allows the action once. Without this, a run that needs approval ends as `needs_user`. */
  onApproval?(question: Question, signal: AbortSignal): Answer | Promise<Answer>;
}

export interface Resumption {
  /** What to tell the model. Budgets count afresh from it. */
  message?: string;
  /** To the question that the run ended on. */
  answer?: Answer;
  signal?: AbortSignal;
}
