import * as z from 'zod';
import { APPROVAL_MODES } from '../../core/guard.ts';
import { EFFORTS } from '../../core/model.ts';
import { HOST_PATTERN, SANDBOX_MODES } from '../../core/rules.ts';
import { didYouMean } from '../../core/suggest.ts';
import { ruleProblem } from '../../guards/permission/rule-syntax.ts';
import { CONTAINER_DEFAULTS, DEFAULTS, DURATION, type Settings } from './settings.ts';

// Each message completes the sentence "NAME must be …".
const words = (what: string) => z.string(what).trim().min(1, what);
const whole = (min: number) => {
  const what = `a whole number, ${min} or more`;
  return z.int(what).min(min, what);
};
const dollars = () => z.number('a number of US dollars, such as 2.5').min(0, '0 or more');
const duration = () => {
  const what = 'a time with a unit, such as 90s, 30m or 2h';
  return z.string(what).regex(DURATION, what);
};
const oneOf = <const Values extends readonly string[]>(values: Values) => z.enum(values, `one of ${values.join(', ')}`);

export const ruleList = () => {
  const error = ({ input }: { input: unknown }) => `a rule (${ruleProblem(String(input))?.replace(/\.$/, '')})`;
  const rule = words('a rule, such as "run:git push"').refine((text) => !ruleProblem(text), { error });
  return z.array(rule, 'a list of rules, such as ["net:pypi.org"]').optional();
};

const NETWORK_SHAPE = 'off, on, or a list of hosts such as pypi.org, *.example.com or localhost:5432';
const PRICE_SHAPE = 'like {"input": 3, "output": 15}, in US dollars per million tokens';

/** Built on demand and one at a time: most runs set only a few of these, and start-up time counts. */
export const FIELDS: { [Key in keyof Settings]-?: () => z.ZodType<Settings[Key]> } = {
  model: () => words('a model id, as PROVIDER/NAME').describe('The model, as PROVIDER/NAME.'),
  baseUrl: () => words('a URL').describe("The model server's address, ending in the API's version, such as /v1."),
  effort: () => oneOf(EFFORTS).describe('How hard the model thinks.'),
  contextWindow: () => whole(1).describe("The model's window, in tokens."),
  maxOutputTokens: () => whole(1).describe('The most tokens in one reply.'),
  idleTimeout: () => duration().describe('How long the model may stay silent before the request is tried again.'),
  prices: () => {
    const cached = { cacheRead: dollars().optional(), cacheWrite: dollars().optional() };
    const price = z.strictObject({ input: dollars(), output: dollars(), ...cached }, PRICE_SHAPE);
    return z.record(z.string(), price, 'an object with model ids as keys').describe('US dollars per million tokens.');
  },
  checks: () =>
    z
      .array(words('a command'), 'a list of commands, such as ["npm test"]')
      .describe('Commands that must pass. Left out, they are detected; an empty list means none.'),
  requireCheck: () => z.boolean('true or false').describe('Exit with 1 when the outcome is unverified.'),
  checkTimeout: () => duration().describe(`How long one check may take. Default: ${DEFAULTS.checkTimeout}.`),
  maxFixes: () => whole(0).describe(`How often a failed check goes back to the model. Default: ${DEFAULTS.maxFixes}.`),
  maxSteps: () => whole(1).describe(`The most replies in a run. Default: ${DEFAULTS.maxSteps}.`),
  maxCost: () =>
    dollars()
      .positive('more than 0')
      .describe(`US dollars after which no request is sent. Default: ${DEFAULTS.maxCost}.`),
  tokenBudget: () => whole(1).describe('Input plus output tokens after which no request is sent.'),
  maxTime: () => duration().describe(`The longest a run may work. Default: ${DEFAULTS.maxTime}.`),
  approve: () => oneOf(APPROVAL_MODES).describe(`When to ask first. Default: ${DEFAULTS.approve}.`),
  sandbox: () => oneOf(SANDBOX_MODES).describe(`What commands may write. Default: ${DEFAULTS.sandbox}.`),
  network: () =>
    z
      .union([z.enum(['off', 'on']), z.array(z.string().regex(HOST_PATTERN, NETWORK_SHAPE))], NETWORK_SHAPE)
      .describe(`What commands may reach. Default: ${DEFAULTS.network}.`),
  permissions: () =>
    z
      .strictObject(
        { allow: ruleList(), ask: ruleList(), deny: ruleList() },
        'an object with "allow", "ask" and "deny"',
      )
      .describe('Rules, such as run:git push, net:pypi.org, read:~/notes, write:/opt/out or tool:deploy.'),
  passEnv: () =>
    z
      .array(words("a variable's name"), 'a list of names')
      .describe('Variables that commands may see although they look like secrets.'),
  container: () => words("an image's name").describe('An image to run every tool in, with Docker or Podman.'),
  containerOptions: () => {
    const size = 'a size such as 512m or 4g';
    const options = {
      engine: oneOf(['docker', 'podman']).optional(),
      memory: z
        .string(size)
        .regex(/^[1-9]\d*[mg]$/, size)
        .optional(),
      cpus: z.number('a number').positive('more than 0').optional(),
      processes: whole(32).optional(),
    };
    return z
      .strictObject(options, 'an object with "engine", "memory", "cpus" and "processes"')
      .describe(`The container's engine and limits. Default: ${JSON.stringify(CONTAINER_DEFAULTS)}.`);
  },
  keepRunsFor: () =>
    duration().describe(`How long a run is kept after its last activity. Default: ${DEFAULTS.keepRunsFor}.`),
  offeredTools: () => z.array(words("a tool's name"), 'a list of names').describe('The tools to offer. Default: all.'),
};

export interface Problem {
  /** The setting, and the way into its value. */
  path: (string | number)[];
  /** Follows the setting's name, in whichever way the user spelled that. */
  complaint: string;
}

export type Checked = { settings: Settings } | { problem: Problem };

export const checkSettings = (given: Record<string, unknown>) => checkFields(FIELDS, given);

export function checkFields(fields: Record<string, () => z.ZodType>, given: Record<string, unknown>): Checked {
  const settings: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(given)) {
    if (value === undefined) continue;
    const field = Object.hasOwn(fields, key) ? fields[key] : undefined;
    if (!field) {
      const hint = didYouMean(key, Object.keys(fields)) || ` The settings are: ${Object.keys(fields).join(', ')}.`;
      return { problem: { path: [key], complaint: `is not a setting.${hint}` } };
    }
    const result = field().safeParse(value, { reportInput: true, jitless: true });
    const issue = result.error?.issues[0];
    if (issue) {
      const found = issue.input === undefined ? 'it is missing' : `it is ${JSON.stringify(issue.input)?.slice(0, 80)}`;
      const path = [key, ...issue.path.filter((step) => typeof step !== 'symbol')];
      return { problem: { path, complaint: `must be ${issue.message}, but ${found}.` } };
    }
    settings[key] = result.data;
  }
  return { settings };
}
