import { readArguments } from '../../../syntax/shell/options.ts';
import { isKnown, type Word } from '../../../syntax/shell/words.ts';
import { type Assess, type Entry, each, SENDS, UNDECIDED, when } from './risk.ts';

const LOOPBACK_URL = /^(\w+:\/\/)?(localhost|127(\.\d+){3}|0\.0\.0\.0|\uFDD1?\[::1\])(:[^/@]*)?([/?#]|$)/i;
const isLoopback = (urls: Word[]) => urls.length > 0 && urls.every((url) => LOOPBACK_URL.test(url));
const onlyFetches = (method: Word) => /^(GET|HEAD|OPTIONS)$/i.test(method);

const CURL_BODIES = `-d -F -T --data --data-ascii --data-binary --data-raw --data-urlencode --form --form-string --json
  --upload-file`;
const CURL_VALUED = `${CURL_BODIES} -A -b -c -D -e -E -H -K -m -o -r -u -w -x -X --request --header --output --user --url
  --user-agent --cookie --cookie-jar --max-time --connect-timeout --retry --retry-delay --write-out --proxy --config
  --cacert --referer --resolve --connect-to`;

const curl: Assess = (args) => {
  const read = readArguments(args, CURL_VALUED);
  if (read.has('-K', '--config')) return UNDECIDED;
  const isRedirected = read.has('-x', '--proxy', '--resolve', '--connect-to');
  if (isLoopback([...read.operands, ...read.values('--url')]) && !isRedirected) return [];
  const sends = read.has(...CURL_BODIES.split(/\s+/)) || !read.values('-X', '--request').every(onlyFetches);
  return sends ? SENDS : when(read.mayHideOptions, UNDECIDED);
};

const WGET_BODIES = ['--post-data', '--post-file', '--body-data', '--body-file'];

const wget: Assess = (args) => {
  const read = readArguments(args, `${WGET_BODIES.join(' ')} -O -o -P -T -t -U --method --header --output-document`);
  if (isLoopback(read.operands)) return [];
  const sends = read.has(...WGET_BODIES) || !read.values('--method').every(onlyFetches);
  return sends ? SENDS : when(read.mayHideOptions, UNDECIDED);
};

/** HTTPie sends a body as soon as it has a field or an input. */
const httpie: Assess = (args, { input }) => {
  const read = readArguments(args, '-a -o --auth --output --raw');
  const hasMethod =
    /^[a-z]+$/i.test(read.operands[0] ?? '') && read.operands.length > 1 && read.operands[0] !== 'localhost';
  const [method = 'GET', url = '', ...items] = hasMethod ? read.operands : ['GET', ...read.operands];
  if (url.startsWith(':') || isLoopback([url])) return [];
  const hasBody = input.from !== 'nowhere' || read.has('--raw') || items.some((it) => /(?<!=)=(?!=)|@/.test(it));
  return when(hasBody || !onlyFetches(method) || !read.operands.every(isKnown), SENDS);
};

const netcat: Assess = (args) => {
  const read = readArguments(args, '-p -w -q -s -i');
  return when(!read.has('-z', '-l', '-h') && !isLoopback(read.operands.slice(0, 1)), SENDS);
};

export const SENDING_PROGRAMS: Entry[] = [
  ['curl', curl],
  ['wget', wget],
  ...each('http https xh xhs', httpie),
  ...each('nc ncat netcat telnet', netcat),
  ...each('scp sftp ftp lftp tftp socat mail mailx sendmail mutt neomutt msmtp swaks', () => SENDS),
];
