// The API's bodies and queries. Requests are checked against these, and /openapi.json is made from them.
import * as z from 'zod';
import { resultSchema } from '../../../agent/events/event-schema.ts';
import { ACTIONS, DURATION, STRATEGIES } from '../../../agent/settings/settings.ts';
import { MAX_TASK_BYTES } from '../../../agent/task.ts';
import { formatBytes } from '../../../core/format.ts';
import { APPROVAL_MODES } from '../../../core/guard.ts';
import { HOST_PATTERN, SANDBOX_MODES } from '../../../core/rules.ts';
import { ruleProblem } from '../../../guards/permission/rule-syntax.ts';
import { REF } from '../../common/service/repositories.ts';
import { NAME } from '../config.ts';

export const STATUSES = ['queued', 'running', 'waiting', 'ended'] as const;
export const RUN_ID = /^[0-9]{8}-[0-9]{6}-[0-9a-z]{1,32}$/;

const words = z
  .string()
  .regex(/\S/, 'it is blank')
  .refine((text) => Buffer.byteLength(text) <= MAX_TASK_BYTES, `it is over ${formatBytes(MAX_TASK_BYTES)}`)
  .describe(`Up to ${formatBytes(MAX_TASK_BYTES)}.`);
const listOf = (item: z.ZodString) => z.array(item.min(1).max(200)).min(1).max(50);

const INSIDE = 'a path must be relative, and stay inside the repository';
const isInside = (path: string) => !/^[/~]|\0|(^|[/{,(])\.\.($|[/},)])/.test(path);
const rules = listOf(
  z
    .string()
    .refine((rule) => !ruleProblem(rule), { error: ({ input }) => ruleProblem(String(input)) })
    .refine((rule) => isInside(/^(?:read|write):(.*)/s.exec(rule)?.[1] ?? ''), INSIDE),
);

const narrowing = z.object({
  max_steps: z.int().min(1),
  max_cost_usd: z.number().positive(),
  token_budget: z.int().min(1),
  max_time: z.string().max(32).regex(DURATION, 'give a time with a unit, such as 30m'),
  approve: z.enum(APPROVAL_MODES),
  sandbox: z.enum(SANDBOX_MODES),
  network: z.union([z.enum(['off', 'on']), listOf(z.string().regex(HOST_PATTERN))], 'give off, on, or a list of hosts'),
  tools: listOf(z.string().regex(/^[\w-]+$/, "give a tool's whole name")),
  scope: listOf(z.string().refine((glob) => glob.trim() && isInside(glob.trim().replace(/^!/, '')), INSIDE)),
  ask: rules.describe("Rules, in addition to the server's."),
  deny: rules.describe("Rules, in addition to the server's."),
  review: z.boolean(),
  actions: z.enum(ACTIONS),
  strategy: z.enum(STRATEGIES),
});

export const runRequest = z.strictObject({
  task: words,
  repository: z.string().regex(NAME, "give a repository's name").optional().describe('Default: the only one.'),
  ref: z.string().regex(REF, 'give a branch, a tag or a commit').optional().describe("Default: the repository's."),
  ...narrowing.partial().shape,
});

const pendingId = z.string().max(32).optional().describe('`pending.id`. The reply is then refused for any other.');
export const steering = z.strictObject({ text: words });
export const answer = z.strictObject({ text: words, pending_id: pendingId });
export const approval = z.strictObject({ allow: z.boolean(), pending_id: pendingId });

export const listQuery = z.strictObject({
  status: z.enum(STATUSES).optional(),
  repository: z.string().regex(NAME, "give a repository's name").optional(),
  limit: z.coerce.number().int().min(1).max(100).default(20),
  before: z.string().regex(RUN_ID, "give a run's id").optional().describe('`next` of the page before.'),
});

export const startHeaders = z.object({
  'Idempotency-Key': z.string().min(1).max(255).optional().describe('A repeat gives the same run, with status 200.'),
});

export const streamHeaders = z.object({
  'Last-Event-ID': z
    .string()
    .regex(/^[0-9]{0,15}$/, 'give the id of an event')
    .optional()
    .describe('Only later events are sent.'),
});

const summary = z.object({
  id: z.string(),
  status: z.enum(STATUSES),
  repository: z.string(),
  ref: z.string(),
  commit: z.string().describe('What the ref named when the run was accepted. The patch applies to it.'),
  task: z.string().describe('In a list, its first 200 characters.'),
  token: z.string().describe('The name of the token that started it, and pays for it.'),
  created_at: z.iso.datetime(),
  steps: resultSchema.shape.steps,
  cost_usd: resultSchema.shape.cost_usd,
  outcome: resultSchema.shape.outcome.nullable().describe('Null while it is queued or running.'),
});

const pending = z.object({
  id: z.string(),
  type: z.enum(['approval', 'question']).describe('An approval takes `approve`, and a question `answer`.'),
  action: z.string().optional(),
  detail: z.string(),
  why: z.string().optional(),
});

export const run = summary.extend({ pending: pending.nullable(), result: resultSchema.nullable() });

export const runList = z.object({
  runs: z.array(summary).describe('Newest first.'),
  next: z.string().nullable().describe('Null on the last page.'),
});

export const health = z.object({ status: z.literal('ok') });

export const problem = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

export const report = z.object({
  type: z.enum(['run.ended', 'run.waiting']),
  timestamp: z.iso.datetime(),
  data: z.object({
    ...resultSchema.pick({ run_id: true, outcome: true, reason: true, message: true }).shape,
    repository: z.string(),
  }),
});

export type RunRequest = z.infer<typeof runRequest>;
export type Run = z.infer<typeof run>;
export type RunList = z.infer<typeof runList>;
export type Report = z.infer<typeof report>;
