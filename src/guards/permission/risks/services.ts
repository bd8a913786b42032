// Tools that publish a package, or that act on a cloud, a forge or the machine itself.
import { isLiteral, names, UNKNOWN, type Word } from '../../../syntax/shell/words.ts';
import { type Assess, type Entry, each, LEAVES, PUBLISHES, UNDECIDED, when } from './risk.ts';

/** The first few words that are not options. An option's value may be among them, so the verb need not be first. */
function verbsOf(args: Word[], count: number): Word[] {
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const isValue = (at: number) => /^-[^=]*$/.test(own[at - 1] ?? '');
  let left = count;
  return own.filter((word, at) => !/^[-+]/.test(word) && left > 0 && (isValue(at) || left-- > 0));
}

const withVerb =
  (verbs: string, count = 1): Assess =>
  (args) => {
    const written = verbsOf(args, count);
    // Build tools put a project or a plugin before the verb, as in `:app:publish`.
    const pattern = new RegExp(`(^|:)(${names(verbs).join('|')})$`);
    if (written.some((word) => pattern.test(word))) return when(!args.includes('--dry-run'), PUBLISHES);
    return when(!isLiteral(written[0] ?? ''), UNDECIDED);
  };

const LOOKS = /^(get|list|ls|describe|show|view|status|logs?|diff|checks|search|version|help|whoami|top|explain)(-|$)/;

/** For tools that mostly change things elsewhere: all is risky but what is known to only look. */
const unlessVerb =
  (harmless: string, count: number): Assess =>
  (args) => {
    const isHarmless = (word: Word) => LOOKS.test(word) || names(harmless).includes(word);
    const verbs = verbsOf(args, count);
    const changes = verbs.some((word) => /^(create|delete|apply|destroy|rm|edit|merge|set|run|exec)$/.test(word));
    return when(verbs.length > 0 && (changes || !verbs.some(isHarmless)) && !args.includes('--help'), PUBLISHES);
  };

const forge: Assess = (args, part) => {
  const sends = (word: Word) => /^(-[fFX]|--(field|raw-field|input|method))/.test(word) || word.startsWith(UNKNOWN);
  if (args[0] === 'api') return when(args.some(sends), PUBLISHES);
  // The first word is a noun, as in `gh run list`.
  return unlessVerb('clone checkout download watch', 1)(args.slice(1), part);
};

const PACKAGE_VERBS = 'pu pub publ publi publis publish unpublish deprecate dist-tags? owner access deploy';
/** How many words a first word takes along, as in `npm run deploy` and `yarn workspace app publish`. */
const WORDS_AFTER = new Map(Object.entries({ run: 1, 'run-script': 1, npm: 1, workspace: 2 }));
const packageTool: Assess = (args, part) =>
  withVerb(PACKAGE_VERBS, 1 + (WORDS_AFTER.get(args[0] ?? '') ?? 0))(args, part);

const onlyAsks = (args: Word[]) => /^(--version|--help)$/.test(args.join(' '));
/** With no verb, it deploys. */
const vercel: Assess = (args, part) => when(!onlyAsks(args), unlessVerb('dev build', 1)([...args, 'deploy'], part));

export const SERVICE_PROGRAMS: Entry[] = [
  ...each(
    `sudo su doas pkexec runuser chroot nsenter docker docker-compose podman podman-compose nerdctl ssh mosh ssh-copy-id
    systemctl systemd-run service launchctl crontab at shutdown reboot poweroff halt osascript ansible ansible-playbook`,
    (args) => when(!onlyAsks(args), LEAVES),
  ),
  ...each('npm pnpm yarn bun deno jsr lerna changeset vsce ovsx', packageTool),
  ...each(
    'cargo gem twine poetry uv flit hatch pdm maturin nuget cabal stack hg',
    withVerb('publish upload push yank'),
  ),
  ...each('dotnet mix pod', withVerb('push hex\\.publish', 2)),
  ...each('dart flutter', withVerb('publish', 2)),
  ...each('mvn mvnw', withVerb('deploy deploy-file perform', 16)),
  ...each('gradle gradlew sbt', withVerb('publish(?!ToMavenLocal|Local)\\w* upload\\w*', 16)),
  ['svn', withVerb('commit ci import')],
  ['goreleaser', withVerb('release')],
  ...each('semantic-release release-it np gh-pages', () => PUBLISHES),
  ...each(
    'netlify firebase wrangler fly flyctl serverless sls cdk sam',
    withVerb('deploy publish destroy delete remove', 2),
  ),
  ['vercel', vercel],
  ...each('terraform tofu terragrunt pulumi', unlessVerb('init plan preview validate fmt output providers graph', 1)),
  ...each('kubectl oc helm', unlessVerb('template lint package dependency repo kustomize config', 1)),
  ...each('aws heroku rclone gsutil s3cmd', unlessVerb('', 2)),
  ...each('gcloud az', unlessVerb('', 3)),
  ...each('gh glab', forge),
];
