// The ways to a model on a server. Each ends with one that has answered, or with nothing where the user backs out.
import { withoutCredentials } from '../../../agent/settings/recorded.ts';
import { providerOf } from '../../../agent/settings/settings.ts';
import { addressOf, keyFor, keyVariableIn, type TypedKey, typedKeys } from '../../../agent/settings/typed-keys.ts';
import type { Setup } from '../../../agent/setup.ts';
import { attempt, messageOf } from '../../../core/errors.ts';
import type { Failure } from '../../../core/model.ts';
import { type HostedProvider, PROVIDERS } from '../../../models/providers.ts';
import type { TerminalUi, Ui } from '../ui.ts';
import { listModels, type Server, tryModel } from './probe.ts';

export interface Guide {
  setup: Setup;
  ui: Ui;
  terminal: TerminalUi;
}

export interface Found {
  /** `provider/name[@URL]` */
  named: string;
  /** The key, if it was typed just now. */
  typed?: TypedKey;
}

const VENDORS = {
  anthropic: 'Anthropic',
  openai: 'OpenAI',
  google: 'Google Gemini',
  openrouter: 'OpenRouter',
  deepseek: 'DeepSeek',
} as const;

const complain = ({ ui }: Guide, text: string) => ui.print({ type: 'error', text });

function knownKey({ setup: { env, folders } }: Guide, { provider, baseUrl }: Server): string | undefined {
  const variable = keyVariableIn(env, provider);
  return variable ? env[variable]?.trim() : keyFor(typedKeys(folders.data), provider, baseUrl, env);
}

async function askKey(guide: Guide, { provider, baseUrl }: Server): Promise<string | undefined> {
  const { env } = guide.setup;
  const variable = keyVariableIn(env, provider);
  if (variable) return void complain(guide, `${variable} wins over a typed key. Correct or unset it, and start again.`);
  for (;;) {
    const title = `Paste your key. It goes only to ${addressOf(provider, baseUrl, env).host}.`;
    const typed = await guide.terminal.askText({ title, isSecret: true });
    // People copy the whole line from a .env file.
    const key = typed?.trim().replace(/^(?:(?:export +)?[A-Z_]+_KEY *= *)?(["']?)(.*)\1$/, '$2');
    if (key === undefined || /^[\x21-\x7e]+$/.test(key)) return key;
    complain(guide, key ? 'That holds a space or another character that no key has. Copy it again.' : 'That is empty.');
  }
}

/** Tries the model until it answers, mending whatever the user says is wrong. */
async function untilItAnswers(guide: Guide, first: Server, firstName: string, askName: AskName) {
  const { setup, ui, terminal } = guide;
  const { provider, baseUrl } = first;
  let [key, name] = [first.key, firstName];
  for (;;) {
    ui.print({ type: 'note', text: `Trying ${provider}/${name} with one tiny request…` });
    const failure = await tryModel({ ...first, key }, name, setup);
    if (!failure) break;
    // llama-server lists its models for anyone, so its wish for a key shows only now.
    if (failure.kind === 'auth' && !key) {
      ui.print({ type: 'warning', text: 'The server wants a key.' });
      key = await askKey(guide, first);
      if (key) continue;
      return undefined;
    }
    complain(guide, describeFailure(failure, keyVariableIn(setup.env, provider)));
    const options = [
      { value: 'again', label: 'Try again' },
      { value: 'key', label: 'Type another key' },
      { value: 'name', label: 'Choose another model' },
    ];
    const initial = { auth: 1, rejected: 2 }[failure.kind as string] ?? 0;
    const next = await terminal.choose({ title: 'That did not work. What now?', options, initial });
    if (!next) return undefined;
    if (next === 'key') key = (await askKey(guide, first)) ?? key;
    if (next === 'name') name = (await askName(name)) ?? name;
  }
  const { origin } = addressOf(provider, baseUrl, setup.env);
  const typed = key && key !== knownKey(guide, first) ? { provider, origin, key } : undefined;
  return { named: `${provider}/${name}${baseUrl ? `@${baseUrl}` : ''}`, typed };
}

type AskName = (old?: string) => Promise<string | undefined>;

const typingName =
  ({ terminal }: Guide): AskName =>
  async (initial) =>
    (await terminal.askText({ title: "The model's name", initial }))?.trim() || undefined;

/** The client's advice names a variable, which a typed key is not in. */
const describeFailure = ({ message }: Failure, variable: string | undefined) =>
  variable ? message : message.replace(/Check \w+_KEY,/, 'Check the key,');

export async function byKey(guide: Guide): Promise<Found | undefined> {
  const { settings, env } = guide.setup;
  const options = (Object.keys(VENDORS) as (keyof typeof VENDORS)[]).map((value) => ({
    value,
    label: VENDORS[value],
    description: keyVariableIn(env, value) ? `Uses ${keyVariableIn(env, value)}` : PROVIDERS[value].defaultModel,
  }));
  const provider = await guide.terminal.choose({ title: 'Whose key?', options });
  if (!provider) return undefined;
  // Where the settings name a model of this provider, the key is for that one, and for its gateway.
  const { model, baseUrl } = providerOf(settings) === provider ? settings : { model: undefined, baseUrl: undefined };
  const server = { provider, baseUrl };
  const key = keyVariableIn(env, provider) ? knownKey(guide, server) : await askKey(guide, server);
  const name = model?.slice(provider.length + 1) ?? PROVIDERS[provider].defaultModel ?? '';
  return key ? untilItAnswers(guide, { ...server, key }, name, typingName(guide)) : undefined;
}

/** People paste their address without first clearing the one that is suggested. */
function withoutSuggestion(line: string, suggested: string): string {
  const rest = line.slice(suggested.length);
  return line.startsWith(suggested) && /^https?:\/\//.test(rest) ? rest : line;
}

/** Nothing is contacted until the user has confirmed the address. */
async function askAddress(guide: Guide, provider: HostedProvider, usual: string): Promise<string | undefined> {
  for (let initial = usual; ; ) {
    const line = (await guide.terminal.askText({ title: "The server's address", initial }))?.trim();
    if (!line) return undefined;
    const typed = withoutSuggestion(line, initial);
    const address = typed.includes('://') ? typed : `http://${typed}`;
    initial = withoutCredentials(address) === address ? typed : withoutCredentials(address);
    try {
      if (initial !== typed) throw new Error('Leave the credential out. Pawl asks for a key if the server wants one.');
      const url = addressOf(provider, address, {});
      if (url.pathname === '/') url.pathname = '/v1';
      return url.href;
    } catch (error) {
      complain(guide, messageOf(error));
    }
  }
}

export async function byServer(guide: Guide, provider: 'ollama' | 'openai-compatible'): Promise<Found | undefined> {
  const { setup, ui, terminal } = guide;
  const ollama = () => attempt(() => addressOf('ollama', undefined, setup.env).origin) ?? '';
  let baseUrl: string | undefined = provider === 'ollama' ? ollama() : 'http://localhost:8080/v1';
  for (;;) {
    baseUrl = await askAddress(guide, provider, baseUrl);
    if (!baseUrl) return undefined;
    const server: Server = { provider, baseUrl, key: knownKey(guide, { provider, baseUrl }) };
    let names = await listModels(server, setup);
    while (!Array.isArray(names) && names.kind === 'auth') {
      ui.print({ type: 'warning', text: names.message });
      server.key = await askKey(guide, server);
      if (!server.key) return undefined;
      names = await listModels(server, setup);
    }
    if (!Array.isArray(names)) {
      complain(guide, names.message);
      continue;
    }
    const options = names.map((value) => ({ value, label: value }));
    const advice = provider === 'ollama' ? ' Fetch one with `ollama pull NAME`.' : '';
    if (options.length === 0) ui.print({ type: 'warning', text: `The server lists no models.${advice}` });
    const askName = options.length ? () => terminal.choose({ title: 'Which model?', options }) : typingName(guide);
    const name = await askName();
    const found = name && (await untilItAnswers(guide, server, name, askName));
    if (found) return found;
  }
}
