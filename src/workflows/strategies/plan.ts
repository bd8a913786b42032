// Plan first, then carry the plan out: independent subtasks at once, and a new plan for what is left after a failure.
import type { AgentResult, Flow } from '../flow.ts';
import { checked, describe, fromText, PLAN, type Subtask, toText } from './plan-format.ts';

export const PLAN_FILE = 'plan.yaml';
const MOST_DRAFTS = 3;
const MOST_REPORT_CHARS = 2000;
const YES = /^\W*(y|yes|ok|okay|approved?|accept(ed)?|go( ahead)?|lgtm)\W*$/i;
const NO = /^\W*(n|no|deny|reject|cancel|stop)\W*$/i;

const PLANNER = `You are the planner. Study the workspace, then split the task into as few subtasks as it needs.
Each goes to a worker that sees only its own text. Subtasks that do not depend on each other run at the same time, so let those touch different files.`;

export async function plan(flow: Flow, task: string): Promise<string> {
  const done: string[] = [];
  let setback = '';
  for (let n = 1; ; n++) {
    const state = [task, done.length > 0 && `Done already:\n${done.join('\n')}`, setback].filter(Boolean).join('\n\n');
    const subtasks = await flow.step(`plan ${n}`, () => agree(flow), { context: state });
    const results = await flow.step(`work ${n}`, () => carryOut(flow, subtasks), { context: `The whole job: ${task}` });

    const lines = (ok: boolean) => results.filter((it) => it.ok === ok).map(({ id, report }) => `- ${id}: ${report}`);
    done.push(...lines(true));
    const failed = lines(false).join('\n');
    const failures = failed || (await flow.check(`check ${n}`)).failures;
    const isLast = n > flow.run.maxFixes;
    if (failed && isLast) flow.stop(`After ${n} plans, these subtasks are not done:\n${failed}`);
    if (!failures || isLast) return done.join('\n');
    setback = `The last plan was:\n${describe(subtasks)}\n\nIt fell short:\n${failures}\n\nPlan only what is left.`;
  }
}

/** A plan that can run, and that the user has seen. */
async function agree(flow: Flow): Promise<Subtask[]> {
  const file = flow.file(PLAN_FILE);
  const { tools } = flow.run;
  let wishes = '';
  for (let n = 1; ; n++) {
    const proposed = await flow.step(`proposal ${n}`, async () => {
      const subtasks = await draft(flow, wishes);
      file.write(toText(subtasks));
      return subtasks;
    });
    let question = `The plan:\n${describe(proposed)}\n\nRun this plan? Answer yes or no, or say what to change.`;
    for (let tries = 1; ; tries++) {
      const answer = flow.run.neverAsks ? 'yes' : await flow.ask(`approval ${n}.${tries}`, question);
      if (NO.test(answer)) flow.stop('The plan was not accepted.');
      if (!YES.test(answer)) {
        wishes += `\n\nYou proposed:\n${describe(proposed)}\n\nThe user wants that changed: ${answer}`;
        break;
      }
      const edited = await flow.step(`edits ${n}.${tries}`, () => fromText(file.read(), tools));
      if (typeof edited !== 'string') return edited;
      if (flow.run.neverAsks) flow.stop(`${file.path} cannot be used. ${edited}`);
      question = `${file.path} cannot be used. ${edited}\nMend it, and answer yes.`;
    }
  }
}

async function draft(flow: Flow, wishes: string): Promise<Subtask[]> {
  let fault = '';
  for (let n = 1; n <= MOST_DRAFTS; n++) {
    const task = `Make the plan.${wishes}${fault && `\n\n${fault}\nCorrect it.`}`;
    const instructions = `${PLANNER}\nWorkers can have these tools: ${flow.run.tools.join(', ')}.`;
    const planner = await flow.agent(`draft ${n}`, {
      task,
      instructions,
      schema: PLAN,
      model: 'planner',
      readOnly: true,
    });
    if (!planner.ok) flow.stop(`The planner made no plan. ${planner.message}`);
    const subtasks = checked(planner.value, flow.run.tools);
    if (typeof subtasks !== 'string') return subtasks;
    fault = `This plan cannot run: ${JSON.stringify(planner.value)}\n${subtasks}`;
  }
  return flow.stop(`The planner made no usable plan in ${MOST_DRAFTS} tries. ${fault}`);
}

/** Each starts as soon as those before it are done. A failure holds up only what depends on it. */
function carryOut(flow: Flow, subtasks: Subtask[]) {
  type Result = { id: string; ok: boolean; report: string };
  const started = new Map<string, Promise<Result>>();
  function resultOf(id: string): Promise<Result> {
    if (!started.has(id)) started.set(id, start(subtasks.find((it) => it.id === id) as Subtask));
    return started.get(id) as Promise<Result>;
  }
  async function start({ id, task, after, tools, check }: Subtask): Promise<Result> {
    const before = await Promise.all(after.map(resultOf));
    if (before.some(({ ok }) => !ok)) return { id, ok: false, report: 'Not started.' };
    const reports = before.map((it) => `Done before you, ${it.id}: ${it.report}`);
    const call = { tools: tools.length ? tools : undefined, check: check || false };
    const result = await flow.agent(id, { task: [...reports, `Do only this part: ${task}`].join('\n\n'), ...call });
    return { id, ok: result.ok, report: reportOf(result) };
  }
  return Promise.all(subtasks.map(({ id }) => resultOf(id)));
}

const reportOf = ({ ok, answer, message, failures }: AgentResult) =>
  (ok ? answer : `${message}\n${failures}`).trim().slice(0, MOST_REPORT_CHARS);
