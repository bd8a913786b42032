import type { Variables } from '../../../core/folders.ts';

const LOOPBACK = 'localhost,127.0.0.1,::1,0.0.0.0';
/** Otherwise pip and cargo each spend ten seconds on a refusal. */
const OFFLINE = { npm_config_prefer_offline: 'true', PIP_RETRIES: '0', CARGO_NET_RETRY: '0' };

/** Sends tools to the proxy. That is done with the network off too, so that a denial can name its host. */
export function proxyVariables(env: Variables, host: string, port: number, offline: boolean): Variables {
  const proxy = `http://${host}:${port}`;
  // Java reads no proxy variables. The last option is for Maven from 3.9 on.
  const java = ['http', 'https']
    .map((scheme) => `-D${scheme}.proxyHost=${host} -D${scheme}.proxyPort=${port}`)
    .join(' ');
  const withJava = (options = '', more = '') => `${options} ${java} ${more}`.trim();
  return {
    ...Object.fromEntries(['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'].map((name) => [name, proxy])),
    all_proxy: undefined,
    ALL_PROXY: undefined,
    no_proxy: LOOPBACK,
    NO_PROXY: LOOPBACK,
    // These outrank a proxy in the tool's own settings, which is out of reach.
    npm_config_proxy: proxy,
    npm_config_https_proxy: proxy,
    CARGO_HTTP_PROXY: proxy,
    YARN_HTTP_PROXY: proxy,
    YARN_HTTPS_PROXY: proxy,
    MAVEN_OPTS: withJava(env.MAVEN_OPTS, '-Daether.connector.http.useSystemProperties=true'),
    GRADLE_OPTS: withJava(env.GRADLE_OPTS),
    // Traffic that nobody asked for would show up as denials.
    npm_config_update_notifier: 'false',
    npm_config_audit: 'false',
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    DO_NOT_TRACK: '1',
    // Some versions of Node print a warning for this variable, so it is set only where it can help.
    ...(offline ? OFFLINE : { NODE_USE_ENV_PROXY: '1' }),
  };
}
