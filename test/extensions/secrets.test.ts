import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createRedactor } from '../../src/context/redact.ts';
import type { Secret } from '../../src/core/secret.ts';
import { projectSecrets, withoutSecrets } from '../../src/extensions/secrets.ts';
import { project } from '../support/project.ts';

const VALUE = 'q7Zr-41xk-Pw90';
const values = (secrets: Secret[]) => secrets.map(({ value }) => value).sort();

function redact(secrets: Secret[], text: string) {
  const redactor = createRedactor();
  redactor.learn(secrets);
  return redactor.text(text);
}

describe('variables', () => {
  test.each([
    ...['OPENAI_API_KEY', 'GH_TOKEN', 'TOKEN', 'CLIENT_SECRET', 'SECRET_KEY_BASE', 'PGPASSWORD', 'MYSQL_PWD'],
    ...['AWS_ACCESS_KEY_ID', 'npm_config__authToken', 'STRIPE_KEY', 'DB_PASS', 'BW_SESSION', 'TF_TOKEN_app_io'],
  ])('%s is dropped and hidden', (name) => {
    expect(withoutSecrets({ [name]: VALUE }, [])).toEqual({ env: {}, secrets: [{ name, value: VALUE }] });
  });

  test.each([
    ...['TOKENIZERS_PARALLELISM', 'PWD', 'OLDPWD', 'GIT_CONFIG_KEY_0', 'MAX_TOKENS', 'GIT_AUTHOR_NAME', 'PATH'],
    ...['KEYBOARD', 'TOKEN_URL', 'CACHE_KEY', 'BYPASS', 'PASSWORD_STORE_DIR'],
  ])('%s stays', (name) => {
    expect(withoutSecrets({ [name]: VALUE }, [])).toEqual({ env: { [name]: VALUE }, secrets: [] });
  });

  test('what only leads to credentials is dropped, but not hidden', () => {
    const env = { SSH_AUTH_SOCK: '/tmp/a', AWS_REGION: 'us-east-1', GOOGLE_APPLICATION_CREDENTIALS: '/home/a/k.json' };
    expect(withoutSecrets(env, [])).toEqual({ env: {}, secrets: [] });
  });

  test('a value gives itself away by its shape', () => {
    const token = `ghp_${'a1'.repeat(18)}`;
    const { env, secrets } = withoutSecrets(
      { DB: 'postgres://app:s3cr%40t-99@db/x', X: `with ${token}`, SITE: 'http://host:80/a@b' },
      [],
    );
    expect(env).toEqual({ SITE: 'http://host:80/a@b' });
    expect(values(secrets)).toEqual([token, 's3cr%40t-99', 's3cr@t-99']);
  });

  test('an exception stays, and is still a secret', () => {
    const secrets = [{ name: 'NPM_TOKEN', value: VALUE }];
    expect(withoutSecrets({ NPM_TOKEN: VALUE }, ['NPM_TOKEN'])).toEqual({ env: { NPM_TOKEN: VALUE }, secrets });
  });

  test('git still runs when one of its numbered settings held a secret', () => {
    const where = project();
    const settings = { GIT_CONFIG_KEY_0: `url.https://me:${VALUE}@host/.insteadOf`, GIT_CONFIG_VALUE_0: 'x' };
    Object.assign(where.env, withoutSecrets({ GIT_CONFIG_COUNT: '1', ...settings }, []).env);
    expect(where.sh('git config --list')).toContain('pawl.withheld=x');
  });
});

describe('.env files', () => {
  const secretsOf = (content: string | Buffer) => projectSecrets(project({ '.env': content }).dir).refresh();

  test.each([
    `API_KEY=${VALUE}`,
    `export API_KEY="${VALUE}" # live\n`,
    `  API_KEY = '${VALUE}'\r\n`,
    `API_KEY=\`${VALUE}\`\r`,
    `API_KEY: ${VALUE}  # note`,
    `\ufeffAPI_KEY=${VALUE}\n`,
    `EMPTY_TOKEN=\n# API_KEY=${VALUE}\n# Password: ask the team\nA_TOKEN= # none\nB_TOKEN=\${API_KEY}`,
    Buffer.from(`\ufeffAPI_KEY=${VALUE}\r\n`, 'utf16le'),
  ])('reads %j', (content) => {
    expect(secretsOf(content)).toEqual([{ name: 'API_KEY', value: VALUE }]);
  });

  test('hides a value both as it is written and as programs get it', () => {
    const file = 'A_KEY="first-line-0001\nsecond-line-0002"\nB_KEY="one\\"two\\nthree4"\nC_KEY=abcd1234#efgh\n';
    const secrets = secretsOf(file);
    expect(redact(secrets, file)).toBe('A_KEY="[redacted:A_KEY]"\nB_KEY="[redacted:B_KEY]"\nC_KEY=[redacted:C_KEY]\n');
    expect(redact(secrets, 'one"two\nthree4 abcd1234')).toBe('[redacted:B_KEY] [redacted:C_KEY]');
  });

  test.each(['sk-', 'eyJ-', '://a:'])('gets through a huge value that keeps looking like %s', (start) => {
    expect(values(secretsOf(`A=${start.repeat(190_000)}\nAPI_KEY=${VALUE}`))).toEqual([VALUE]);
  });

  test('an unclosed quote does not swallow the next line', () => {
    expect(values(secretsOf(`NAME="oops\nAPI_KEY=${VALUE}\nB="x"`))).toEqual([VALUE]);
  });

  test('ordinary values stay readable in code, and weak passwords are hidden on their own lines', () => {
    const file = 'PORT=3000\nNODE_ENV=development\nDB_PASSWORD = "test"\nURL=pg://postgres:postgres@db\n';
    const secrets = secretsOf(`${file}JWT_SECRET=your-secret-key\nUSE_TOKEN=true`);
    const code = 'test("postgres in development", () => listen(3000, "your-secret-key", true))';
    expect(redact(secrets, code)).toBe(code);
    expect(redact(secrets, `${file}DB_PASSWORD=test`)).toBe(
      'PORT=3000\nNODE_ENV=development\nDB_PASSWORD = "[redacted:DB_PASSWORD]"\nURL=pg://postgres:[redacted:URL]@db\n' +
        'DB_PASSWORD=[redacted:DB_PASSWORD]',
    );
  });

  test('looks from the root of the repository down, but not at examples, dependencies or siblings', () => {
    const found = ['.env', 'app/.env.local', 'app/.envrc', 'app/deploy/prod.env'];
    const passed = ['app/.env.example', 'app/sample.env', 'app/node_modules/x/.env', 'other/.env', 'app/.env/cfg'];
    const files = Object.fromEntries([...found, ...passed].map((name) => [name, `TOKEN=${VALUE}:${name}`]));
    const where = project(files, { git: true });
    where.sh('mkfifo app/pipe.env');
    expect(values(projectSecrets(where.at('app')).refresh())).toEqual(found.map((name) => `${VALUE}:${name}`));
  });

  test('notices changed, new and removed files, and takes hints', () => {
    const where = project({ '.env': 'TOKEN=first-0001' });
    const secrets = projectSecrets(where.dir);
    expect(values(secrets.refresh())).toEqual(['first-0001']);
    where.write({ '.env': 'TOKEN=first-0002', '.env.local': 'TOKEN=local-0003', 'a/b/.env': 'TOKEN=deep-0004' });
    expect(values(secrets.refresh())).toEqual(['first-0002', 'local-0003']);
    rmSync(where.at('.env'));
    expect(values(secrets.refresh([where.at('a/b/.env'), where.at('a')]))).toEqual(['deep-0004', 'local-0003']);
  });
});
