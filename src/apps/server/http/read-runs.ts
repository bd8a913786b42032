import { loadRun } from '../../../agent/runs/stored-run.ts';
import { clip } from '../../../core/format.ts';
import { auditRecords } from '../../common/export/audit.ts';
import { jsonText } from '../../common/export/json-text.ts';
import { wholePatch } from '../../common/export/patch.ts';
import { markdownReceipt } from '../../common/receipt.ts';
import { isStored } from '../../common/service/progress.ts';
import { actorOf, type Task } from '../../common/service/registry.ts';
import { Refusal } from '../refusal.ts';
import { statusOf } from '../run-views.ts';
import { mayUse } from '../tokens.ts';
import { type Route, route, taskOf, textAs } from './route.ts';
import { listQuery, type RunList, run, runList } from './schemas.ts';

const PAGE = 500;
const LISTED_CHARS = 200;
const [DIFF, MARKDOWN, JSON_LINES] = ['text/x-diff', 'text/markdown', 'application/x-ndjson'];

const reading = (name: string, path: string, summary: string): Omit<Route, 'handle' | 'answers' | 'query'> => ({
  name,
  method: 'get',
  path: `/v1/runs${path}`,
  summary,
  scopes: ['read'],
});

const listRuns = route({
  ...reading('listRuns', '', "List the runs on the token's repositories."),
  query: listQuery,
  answers: { 200: ['A page.', runList] },
  async handle({ service: { backend, viewOf }, token, query: { status, repository, limit, before } }) {
    const mayFit = (task: Task) =>
      mayUse(token, task.repository.name) &&
      task.repository.name === (repository ?? task.repository.name) &&
      (!status || task.isDue || statusOf(task) === status);
    const runs: RunList['runs'] = [];
    const page = (next: string | null) => Response.json({ runs, next } satisfies RunList);
    for (let after = before, size = limit + 1; ; size = PAGE) {
      const tasks = (await backend.registry.list('tasks', { after, isDescending: true, limit: size })).map(
        ([, it]) => it,
      );
      for (const task of tasks.filter(mayFit)) {
        const { pending: _, result: __, ...summary } = await viewOf(task);
        if (status && summary.status !== status) continue;
        if (runs.length === limit) return page(runs.at(-1)?.id ?? null);
        runs.push({ ...summary, task: clip(summary.task, LISTED_CHARS) });
      }
      if (tasks.length < size) return page(null);
      after = tasks.at(-1)?.id;
    }
  },
});

const readRun = route({
  ...reading('readRun', '/{id}', 'Read a run, with what it waits for and its result.'),
  answers: { 200: ['The run.', run] },
  handle: async (call) => Response.json(await call.service.viewOf(await taskOf(call))),
});

const readPatch = route({
  ...reading('readPatch', '/{id}/patch', 'What the run has changed so far, for git apply.'),
  answers: { 200: ['Empty where nothing has changed.', DIFF] },
  async handle(call) {
    const [{ id }, { backend }] = [await taskOf(call), call.service];
    if (!(await isStored(backend.store, id))) return textAs(DIFF, '');
    const stored = await loadRun(backend.store, id);
    return textAs(`${DIFF}; charset=utf-8`, await wholePatch(await backend.snapshots(stored), stored.state));
  },
});

const readReceipt = route({
  ...reading('readReceipt', '/{id}/receipt', 'What the run proved, for a pull request. `result` has it as JSON.'),
  answers: { 200: ['The receipt.', MARKDOWN], 409: ['The run is queued or running.'] },
  async handle(call) {
    const { status, result } = await call.service.viewOf(await taskOf(call));
    if (!result) throw new Refusal(409, 'wrong_state', `This run is ${status}, so it has no receipt yet.`);
    return textAs(`${MARKDOWN}; charset=utf-8`, `${markdownReceipt(result)}\n`);
  },
});

const readAudit = route({
  ...reading('readAudit', '/{id}/audit', 'Every command, tool call, approval and check, with the token behind it.'),
  answers: { 200: ['One record to a line, in the order of time.', JSON_LINES] },
  async handle(call) {
    const [{ id }, { store, registry }] = [await taskOf(call), call.service.backend];
    const commands = (await registry.list('audit', { prefix: `${id}/` })).map(([, { at, token, ...what }]) => ({
      type: 'command',
      at,
      run_id: id,
      actor: actorOf(token.name),
      token_id: token.id,
      ...what,
    }));
    const records = [...commands, ...((await isStored(store, id)) ? await auditRecords(store, id) : [])];
    records.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
    return textAs(JSON_LINES, records.map((record) => jsonText(record)).join(''));
  },
});

export const readRoutes = [listRuns, readRun, readPatch, readReceipt, readAudit];
