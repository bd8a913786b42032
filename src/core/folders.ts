export type Variables = Record<string, string | undefined>;

export interface UserFolders {
  /** What a person edits: settings and instructions. */
  config: string;
  /** What Pawl writes: runs, models and the embedded runtime. */
  data: string;
}

/** XDG's folders, or the one folder that `PAWL_HOME` names. */
export function userFolders(env: Variables, home = env.HOME || env.USERPROFILE || '.'): UserFolders {
  if (env.PAWL_HOME) return { config: env.PAWL_HOME, data: env.PAWL_HOME };
  // XDG says to ignore relative paths.
  const xdg = (value: string | undefined, fallback: string) =>
    `${value?.startsWith('/') ? value : `${home}/${fallback}`}/pawl`;
  return { config: xdg(env.XDG_CONFIG_HOME, '.config'), data: xdg(env.XDG_DATA_HOME, '.local/share') };
}

/** With a leading `~` spelled out, as a shell would. */
export const withHome = (path: string, home: string) => path.replace(/^~(?=\/|$)/, () => home);
