// The container's first process. It ends with its input, and so with Pawl, which takes the whole container down.
// Nothing inside can kill it, and it starts no program, so it can stop a command that has used up the process limit.
import { PawlError, usageError } from '../../core/errors.ts';
import { type Channel, openChannel } from './channel.ts';
import { type Engine, runClient } from './engine.ts';
import { type ContainerSpec, runArguments } from './run-arguments.ts';

const SCRIPT = `
signal_members() {
  local signal=$1 session=$2 process stat
  count=0
  for process in /proc/[0-9]*; do
    stat=
    read -r -d '' stat <"$process/stat"
    set -- \${stat##*) }
    # The session's first process group is not the command's: it only carries the output.
    if [[ $4 == "$session" && $3 != "$session" && $1 != Z ]]; then
      kill -s "$signal" "\${process#/proc/}"
      ((count++))
    fi
  done 2>/dev/null
}

while read -r request words; do
  if [[ $request == signal ]]; then
    signal_members $words
    echo ":0 $count"
  else
    for program in $words; do type -P "$program" >/dev/null || echo "$program"; done
    echo ':0 '
  fi
done
`;

/** What the other scripts use. Coreutils and BusyBox each have them all. */
const NEEDED = ['base64', 'cat', 'chmod', 'head', 'mkdir', 'mv', 'readlink', 'rm', 'stat'];
/** Without the right cgroups, engines only warn. A limit on swap alone is commonly missing, and matters less. */
const LIMIT_DROPPED = /^(?!.*swap).*limit.*(discarded|ignored).*$/im;

export interface FirstProcess {
  /** Signals the processes of one command, and counts them. Signal 0 only counts. */
  signal(session: number, signal: 'TERM' | 'KILL' | 0): Promise<number>;
  /** Ends and removes the container. */
  close(): Promise<void>;
}

export async function startContainer(engine: Engine, spec: ContainerSpec): Promise<FirstProcess> {
  const channel = openChannel(engine, runArguments(engine, spec, SCRIPT));
  async function close(): Promise<void> {
    const wasTidy = (await channel.close()) && !channel.complaints();
    if (!wasTidy) await runClient(engine, ['rm', '--force', spec.name]);
  }

  const problem = await findProblem(channel, engine, spec.image);
  if (problem) {
    await close();
    throw problem;
  }
  return { signal: async (session, signal) => Number((await channel.ask(`signal ${signal} ${session}`)).note), close };
}

async function findProblem(channel: Channel, { name }: Engine, image: string): Promise<PawlError | undefined> {
  const lacks = (programs: string) =>
    usageError(`The image ${image} has no ${programs}. Use one with bash, and with coreutils or BusyBox.`);
  const reply = await channel.ask(`missing ${NEEDED.join(' ')}`).catch(() => undefined);
  const said = channel.complaints();
  if (!reply) {
    if (/bash.*not found|bash.*no such file/i.test(said)) return lacks('bash');
    const next = `Check that \`${name} run --rm ${image} true\` works, and the container's limits.`;
    return new PawlError('environment', `${name} could not start ${image}: ${said || 'it ended at once'}\n${next}`);
  }
  if (reply.body) return lacks(reply.body.replaceAll('\n', ', '));
  const [warning] = LIMIT_DROPPED.exec(said) ?? [];
  if (!warning) return undefined;
  const next = 'Give it cgroups v2 with the cpu, memory and pids controllers, or leave out --container.';
  return new PawlError('environment', `${name} cannot enforce the container's limits: ${warning}\n${next}`);
}
