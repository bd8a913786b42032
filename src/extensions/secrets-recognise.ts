// Which variables hold a credential, and which part of the value it is.
import { attempt } from '../core/errors.ts';
import type { Secret } from '../core/secret.ts';

/** Names are compared in upper case, with `_` between their words. */
const SECRET_NAME =
  /(TOKEN|SECRETS?|PASSW(OR)?D|PASSPHRASE|CREDENTIALS?|(API|ACCESS|PRIVATE|SECRET|MASTER)_?KEYS?)(_|\d|$)|(^|_)(PASS|AUTH|AUTHORIZATION|PAT|JWT|SALT|COOKIE)$|_(PWD|PW|KEY)$|^SSHPASS$|^OTEL_.*OTLP.*_HEADERS$/;
/** Such as `TOKEN_URL` or `SORT_KEY`: about a secret, or no secret at all. */
const HARMLESS_NAME =
  /_(URL|URI|ENDPOINT|HOST|PORT|FILE|PATH|DIR|NAME|TYPE|HEADER|PREFIX|TTL|EXPIRY|EXPIRES(_IN)?|EXPIRATION|TIMEOUT|LENGTH|LIMIT|COUNT|BUDGET|ENABLED|ALGORITHM|PROVIDER|ISSUER|AUDIENCE)$|(^|_)(PUBLIC|PUBLISHABLE|CACHE|SORT|PRIMARY|PARTITION|FOREIGN|PROJECT)_KEY$/;
/** Not secret in themselves, but they lead a program to the user's credentials. */
const LEADS_TO_CREDENTIALS =
  /^(AWS_.*|SSH_AUTH_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|(SSH|GIT|SUDO)_ASKPASS|VSCODE_GIT_.*|KUBECONFIG|KRB5CCNAME|NETRC|PGPASSFILE|OP_SESSION_.*|BW_SESSION)$|(TOKEN|SECRET|PASSWORD|CREDENTIALS?|KEY)_(FILE|PATH)$/;
const SESSION_NAME = /^(OP_SESSION_.*|BW_SESSION)$/;

const TOKEN_SHAPES = new RegExp(
  [
    /(?<![\w-])sk-(?=[\w-]*\d)[\w-]{20,}/,
    /\b[sr]k_(?:live|test)_\w{16,}|\bwhsec_\w{16,}/,
    /\bgh[pousr]_\w{30,}|\bgithub_pat_\w{30,}|\bglpat-[\w-]{20,}/,
    /\bxox[abeprs]-[\w-]{16,}|(?<=hooks\.slack\.com\/services\/)[\w/]{20,}/,
    /\b(?:AKIA|ASIA)[A-Z\d]{16}\b|\bAIza[\w-]{35}/,
    /\b(?:hf|npm|gsk)_[A-Za-z\d]{30,}|\bpypi-AgE[\w-]{30,}|\bSG\.[\w-]{20,40}\.[\w-]{20,}/,
    /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
    /-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+-----END [A-Z ]+-----/,
    /(?<=[Aa]uthorization[:=] ?(?:[Bb]earer|[Bb]asic|token)(?: |%20))[\w.+/=~-]{8,}/,
  ]
    .map((shape) => shape.source)
    .join('|'),
  'g',
);
/** A password inside a longer value, and what leads up to it: in a URL, or in a connection string. */
const PASSWORDS = [
  /(:\/\/[^\s/:]*:)([^\s/]+)@/g,
  /((?:^|[?&; ])(?:password|pwd|AccountKey|(?:access_)?token|api_?key|secret)=)([^\s&;]+)/gi,
];

/** A switch, or a value that comes from somewhere else. */
const NO_VALUE = /^(|true|false|yes|no|on|off|none|null|0|1|\$[A-Z_][A-Z\d_]*|\$\{.*\}|\$\(.*\)|<.*>)$/;
const PATH = /^(~|\.{0,2})(\/[A-Z]?[a-z\d._-]+)+$/;
const STOCK_WORDS =
  /^(?:your|my|the|a|not|super|top|very|test|testing|dev|development|local|example|sample|dummy|fake|default|placeholder|change|replace|me|this|here|in|production|admin|root|user|db|postgres|mysql|api|access|auth|jwt|key|token|secret|pass|word|123|456|[\W_])+$/i;

const wordsOf = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/\W/g, '_')
    .toUpperCase();

function hasSecretName(name: string): boolean {
  const words = wordsOf(name);
  return SESSION_NAME.test(words) || (SECRET_NAME.test(words) && !HARMLESS_NAME.test(words));
}

/** Whether commands are better off without this variable, even where its value need not be hidden. */
export const namesCredential = (name: string) => hasSecretName(name) || LEADS_TO_CREDENTIALS.test(wordsOf(name));

/** Whether the value could well turn up in source code by chance, where hiding it would do harm. */
function isOrdinary(value: string): boolean {
  return value.length < 8 || /^([A-Za-z][a-z]{1,14}|\d{1,11}|(.)\2+)$/.test(value) || STOCK_WORDS.test(value);
}

/** The secrets in one variable. `asWritten` is what stands before the value in its file, such as `KEY = "`. */
export function secretsIn(name: string, value: string, asWritten = `${name}=`): Secret[] {
  const found: Secret[] = [];
  const add = (part: string, leads: string[]) => {
    if (NO_VALUE.test(part)) return;
    found.push(isOrdinary(part) ? { name, value: part, onlyAfter: [...new Set(leads)] } : { name, value: part });
  };
  if (hasSecretName(name) && !PATH.test(value)) add(value, [asWritten, `${name}=`, `${name}="`, `${name}='`]);
  for (const [token] of value.matchAll(TOKEN_SHAPES)) {
    if (!found.some((secret) => secret.value === token)) found.push({ name, value: token });
  }
  for (const [, lead = '', password = ''] of PASSWORDS.flatMap((shape) => [...value.matchAll(shape)])) {
    for (const form of new Set([password, attempt(() => decodeURIComponent(password)) ?? password])) add(form, [lead]);
  }
  return found;
}
