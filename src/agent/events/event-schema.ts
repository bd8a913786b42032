// The events that programs see, through `--json` and `onEvent`. They are a promise: fields are added, never changed.
// Only the types are used at run time. The build turns the schema into schemas/events.schema.json.
import * as z from 'zod';
import { CALL_STATUSES } from '../../core/events.ts';
import { APPROVAL_MODES } from '../../core/guard.ts';
import { CHECK_SOURCES, EXIT_CODES, type Outcome } from '../../core/outcome.ts';
import { PLAN_STATUSES } from '../../core/plan.ts';
import { FATES, VARIANTS } from '../../core/proof.ts';
import { SANDBOX_MODES } from '../../core/rules.ts';
import { FLOW_OPS } from '../../core/tree.ts';

const event = <const Type extends string, Shape extends z.ZodRawShape>(type: Type, about: string, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape }).describe(about);

const amount = () => z.int().min(0);
const step = z.int().min(1);
const cost = z.number().nullable().describe('US dollars. Null where the price is unknown.');

const usage = z.object({
  input_tokens: amount().describe('The whole prompt, cached parts included.'),
  output_tokens: amount().describe('Reasoning included.'),
  cache_read_tokens: amount(),
  cache_write_tokens: amount(),
  reasoning_tokens: amount(),
});

const check = z.object({ command: z.string(), source: z.enum(CHECK_SOURCES) });
const checkStatus = z.enum(['passed', 'failed', 'timed_out', 'not_run']);

const checkResult = check.extend({
  status: checkStatus,
  exit_code: z.int().nullable(),
  duration_ms: amount(),
  output: z.string().describe('Shortened in the same way as for the model.'),
  snapshot: z.string().optional().describe('The id of the files that it ran on.'),
});

const finalCheck = checkResult.extend({
  outdated: z.boolean().describe('Files have changed since it ran.'),
  with_original_tests: checkStatus.optional(),
  at_start: z
    .object({
      status: checkStatus,
      same_failures: z.boolean().describe('Nothing fails now that did not fail then.'),
      old_failures: z.array(z.string()),
      new_failures: z.array(z.string()),
    })
    .optional()
    .describe('For a failing check: how it fares on the starting code.'),
});

const purpose = z.enum([...VARIANTS, 'after_edit']);
const plan = z.array(z.object({ text: z.string(), status: z.enum(PLAN_STATUSES) }));

const review = z.object({
  run_id: z.string().describe("The reviewer's own run, for `pawl show`."),
  model: z.string(),
  status: z.enum(['clean', 'findings', 'incomplete']),
  text: z.string().describe('The findings, or why the review did not finish.'),
});

const outcome = z.enum(Object.keys(EXIT_CODES) as [Outcome, ...Outcome[]]);

const worker = z.object({
  run_id: z.string().describe("The worker's own run, for `pawl show`."),
  parent: z.string().describe('The run that started it.'),
  name: z.string(),
  role: z.string(),
  model: z.string(),
  steps: amount().describe("Like the usage and the cost, its own: without its workers'."),
  usage,
  cost_usd: cost,
  outcome: outcome.nullable().describe('Null while it works.'),
});

const terms = {
  run_id: z.string(),
  model: z.string(),
  workspace: z.string(),
  checks: z.array(check),
  limits: z.object({
    max_steps: amount(),
    max_cost_usd: z.number(),
    token_budget: amount().nullable(),
    max_time_ms: z.number(),
    max_fixes: amount(),
  }),
  approve: z.enum(APPROVAL_MODES),
  sandbox: z.object({
    mode: z.enum(SANDBOX_MODES),
    by: z.string().nullable().describe('What enforces it, such as bubblewrap.'),
    network: z.union([z.enum(['off', 'on']), z.array(z.string())]),
  }),
};

export const resultSchema = event('result', 'How the run ended. Always the last event.', {
  run_id: z.string(),
  outcome,
  reason: z.string().describe('A code for programs, such as checks_failed. New ones may appear.'),
  message: z.string().describe('What happened, for people.'),
  answer: z.string().describe("The model's last words. They are its claim, not the outcome."),
  steps: amount().describe("Replies. Like the usage and the cost, it includes the workers'."),
  usage,
  cost_usd: cost,
  changed_files: z.array(z.string()).describe('Relative inside the workspace, absolute outside it.'),
  checks: z.array(finalCheck).describe('The latest result of each check.'),
  new_tests: z
    .array(z.object({ path: z.string(), names: z.array(z.string()), before: z.enum(FATES), after: z.enum(FATES) }))
    .describe('The tests that the agent added, and how they fare on the starting code and on the final code.'),
  changed_tests: z
    .array(z.object({ path: z.string(), why: z.string(), accepted: z.boolean() }))
    .describe('Changes to existing tests, and to whatever runs them.'),
  plan,
  review: review.nullable().describe('Of the final files.'),
  workers: z.array(worker).describe('At every depth.'),
});

export const eventSchema = z.discriminatedUnion('type', [
  event('run_started', 'The run begins, with its checks and limits fixed.', { ...terms, task: z.string() }),
  event('run_resumed', 'A stored run goes on.', terms),
  event('run_forked', 'In `pawl show`: the events so far were copied from another run.', {
    from: z.string(),
    step: amount(),
  }),
  event('user_message', 'The user said more.', { text: z.string() }),
  event('progress', 'Slow set-up, such as a download.', {
    message: z.string(),
    done_bytes: amount().optional(),
    total_bytes: amount().optional(),
  }),
  event('request', 'A request goes to the model.', { step, request: step.describe('For `pawl show --request`.') }),
  event('reasoning_delta', 'Reasoning as it arrives. A retry voids the deltas before it.', { text: z.string() }),
  event('text_delta', 'Text as it arrives. A retry voids the deltas before it.', { text: z.string() }),
  event('retry', 'A request failed and will be tried again.', { step, message: z.string(), delay_ms: amount() }),
  event('reply', "The model's whole reply.", {
    step,
    text: z.string(),
    reasoning: z.string(),
    calls: z.array(z.object({ call_id: z.string(), name: z.string(), arguments: z.string() })),
    stop: z.enum(['finished', 'cut_off', 'paused', 'refused']),
    usage,
    cost_usd: cost,
    context: z
      .object({ tokens: amount(), limit: amount() })
      .optional()
      .describe('The size of the request, and the size that compaction keeps requests under.'),
    cache_miss: z.string().optional().describe("Why the provider's cache missed, where it did."),
  }),
  event('compaction', 'The conversation was made smaller.', {
    cause: z.enum(['near_limit', 'overflow', 'requested']),
    method: z.enum(['hid_outputs', 'summary', 'digest']).describe('A digest is the summary that needs no model.'),
    tokens_before: amount(),
    tokens_after: amount(),
  }),
  event('model_changed', 'Another model takes over, until the user next speaks.', {
    role: z.enum(['fallback', 'stronger', 'own']).describe("`own`: the run's own model is back."),
    model: z.string(),
    why: z.string(),
  }),
  event('approval', 'A question was settled.', {
    action: z.string(),
    detail: z.string(),
    why: z.string(),
    rules: z.array(z.string()).describe('What a yes for more than once grants.'),
    answer: z.enum(['allowed', 'denied', 'unanswered']),
  }),
  event('inner_call', 'A program in `run_code` makes a call. Its result goes to the program, not to the model.', {
    outer_call_id: z.string(),
    call_id: z.string(),
    name: z.string(),
    arguments: z.string(),
  }),
  event('tool_started', 'A call passed validation and the guards.', { call_id: z.string(), name: z.string() }),
  event('tool_output', 'The first 64 KiB that a command prints, raw.', { call_id: z.string(), text: z.string() }),
  event('tool_finished', 'What came of a call. Every call has one, unless it still awaits approval.', {
    call_id: z.string(),
    name: z.string(),
    status: z.enum(CALL_STATUSES),
    output: z.string().describe('The text that the model sees.'),
    duration_ms: amount(),
    plan: plan.optional().describe('The whole plan, where the call changed it.'),
  }),
  event('notice', 'Pawl told the model something.', { text: z.string() }),
  event('warning', 'Something that the user should know.', { message: z.string() }),
  event('check_started', 'A check begins.', { command: z.string() }),
  event('check_finished', 'A check ended.', checkResult.shape),
  event('extra_check_started', 'A check begins on other files than the final ones, or a command after an edit.', {
    purpose,
    command: z.string(),
  }),
  event('extra_check_finished', 'It ended.', { purpose, ...checkResult.shape }),
  event('review', 'The reviewer has answered.', review.shape),
  event('flow_started', 'An operation of a workflow begins, or is taken up again.', {
    key: z.string(),
    op: z.enum(FLOW_OPS),
    step,
    title: z.string(),
  }),
  event('flow_finished', 'It ended.', { key: z.string(), error: z.string().optional() }),
  event('worker_started', 'A worker, at any depth, begins or goes on.', { ...worker.shape, task: z.string() }),
  event('worker_progress', 'It has had a reply.', worker.shape),
  event('worker_finished', 'It ended.', { ...worker.shape, message: z.string(), answer: z.string() }),
  event('error', 'Bad usage or settings: no run began. Only the command prints it.', { message: z.string() }),
  resultSchema,
]);

export type AgentEvent = z.infer<typeof eventSchema>;
export type RunResult = z.infer<typeof resultSchema>;
