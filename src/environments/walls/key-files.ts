import { join } from 'node:path';
import type { Variables } from '../../core/folders.ts';

const words = (text: string) => text.trim().split(/\s+/);

const IN_HOME = words(`
  .ssh .gnupg .password-store .netrc .git-credentials .git-credential-cache .pgpass .my.cnf
  .aws .azure .oci .kube .docker .s3cfg .boto .vault-token .terraformrc .terraform.d/credentials.tfrc.json
  .npmrc .yarnrc .yarnrc.yml .pypirc .pip/pip.conf .gem/credentials .composer/auth.json .nuget/NuGet/NuGet.Config
  .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties .huggingface/token
  .claude .claude.json .codex .gemini .qwen .pi .continue .aider.conf.yml .openhands .ollama/id_ed25519
  .bash_history .zsh_history .mozilla .Xauthority Library/Keychains Library/Cookies`);

const IN_CONFIG = words(`
  gh hub glab-cli gcloud doctl rclone op sops git/credentials containers/auth.json pypoetry/auth.toml
  pip/pip.conf github-copilot goose google-chrome chromium`);

const IN_DATA = words('keyrings opencode/auth.json uv/credentials');
const IN_CACHE = words('huggingface/token huggingface/stored_tokens git/credential');

/** Variables that move a key file from its usual place. */
const MOVED_BY = words(`
  AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG KUBECONFIG DOCKER_CONFIG GNUPGHOME
  GH_CONFIG_DIR NETRC PGPASSFILE XAUTHORITY CODEX_HOME CLAUDE_CONFIG_DIR NPM_CONFIG_USERCONFIG npm_config_userconfig`);

/** The folder that a variable names, if it is absolute, or else the usual one. */
export const folderFrom = (value: string | undefined, usual: string) =>
  value?.startsWith('/') ? join(value, '.') : usual;

/** The usual places of credentials, files and folders alike. Most will not exist. */
export function keyFiles(home: string, env: Variables): string[] {
  const under = (variable: string, usual: string, names: string[]) =>
    [join(home, usual), folderFrom(env[variable], join(home, usual))].flatMap((folder) =>
      names.map((name) => join(folder, name)),
    );
  const paths = [
    ...IN_HOME.map((name) => join(home, name)),
    ...under('XDG_CONFIG_HOME', '.config', IN_CONFIG),
    ...under('XDG_DATA_HOME', '.local/share', IN_DATA),
    ...under('XDG_CACHE_HOME', '.cache', IN_CACHE),
    ...under('CARGO_HOME', '.cargo', ['credentials', 'credentials.toml']),
    ...MOVED_BY.flatMap((name) => env[name]?.split(':') ?? []).filter((path) => /^\/(?!dev\/)./.test(path)),
  ];
  return [...new Set(paths)];
}

const SECRET_LINE = /^.*(?:_auth|token|password|passphrase|secret|npmAuthIdent|api_?key)[\w."-]*\s*[=: ].*$/gim;
const SECRET_ELEMENT = /<(password|passphrase|privateKey|httpHeaders)>[\s\S]*?<\/\1>/g;
const PASSWORD_IN_ADDRESS = /(?<=:\/\/)[^\s/@<]+@/g;

/** Key files that also hold settings, such as a registry's address, which tools cannot do without. */
export const holdsSettings = (path: string) =>
  /(npmrc|\.yarnrc(\.yml)?|\/pip\.conf|\/settings\.xml|\/gradle\.properties)$/.test(path);

export function withoutCredentials(path: string, text: string): string {
  return text.replace(PASSWORD_IN_ADDRESS, '').replace(path.endsWith('.xml') ? SECRET_ELEMENT : SECRET_LINE, '');
}
