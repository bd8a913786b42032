// The file operations, done inside the container by a bash script, so that they see what commands see.
import { asBuffer } from '../../core/encoding.ts';
import type { Confinement, Environment, FileInfo } from '../../core/environment.ts';
import { isMissing } from '../../core/errors.ts';
import { type Channel, openChannel, type Reply } from './channel.ts';
import type { Engine } from './engine.ts';
import { FILE_SCRIPT } from './file-script.ts';
import { bashArguments } from './run-arguments.ts';

type Files = Pick<Environment, 'stat' | 'realPath' | 'readFile' | 'writeFile' | 'close'>;

/** Programs report an error in words, which differ a little between glibc and musl. */
const CODES: [string, RegExp][] = [
  ['ENOENT', /No such file or directory$/],
  ['ENOTDIR', /Not a directory$/],
  ['EISDIR', /Is a directory$/],
  ['EACCES', /Permission denied$/],
  ['EPERM', /Operation not permitted$/],
  ['EROFS', /Read-only file system$/],
  ['ENOSPC', /No space left on device$/],
  ['EBUSY', /esource busy$/],
  ['ENAMETOOLONG', /name too long$/],
  ['ELOOP', /(levels of symbolic links|Symbolic link loop)$/],
];

/** Shaped like Node's own. */
function fileError(note: string, path: string): Error {
  const code = CODES.find(([, words]) => words.test(note))?.[0] ?? 'EIO';
  return Object.assign(new Error(`${code}: ${note.split(': ').at(-1)}, '${path}'`), { code, path });
}

/** One word that bash's `printf %b` turns back into the text, whatever that holds. */
const asWord = (text: string) => Buffer.from(text).toString('hex').replace(/../g, '\\x$&');

export function containerFiles(engine: Engine, name: string, accessTo: Confinement['accessTo']): Files {
  const open = () => openChannel(engine, ['exec', '--interactive', name, 'bash', ...bashArguments(FILE_SCRIPT)]);
  let channel: Channel | undefined;

  /** A command may have killed the script. Each request is safe to repeat. */
  async function ask(request: string): Promise<Reply> {
    channel ??= open();
    const tried = channel;
    return tried.ask(request).catch(() => {
      if (channel === tried || !channel) channel = open();
      return channel.ask(request);
    });
  }

  async function call(operation: string, path: string, bytes: Uint8Array = new Uint8Array()): Promise<Buffer> {
    if (path.includes('\0')) throw fileError('A path cannot hold a null character', path);
    const input = asBuffer(bytes).toString('base64');
    const { status, note, body } = await ask(
      `${operation} ${bytes.length} ${input.length + 1} ${asWord(path)}\n${input}`,
    );
    if (status !== 0) throw fileError(note, path);
    return Buffer.from(body, 'base64');
  }

  const realPath = async (path: string) => (await call('real_path', path)).toString();

  async function stat(path: string): Promise<FileInfo | undefined> {
    try {
      const version = (await call('describe', path)).toString().trim();
      const [type = '', size] = version.split(':');
      const kind = type.startsWith('regular') ? 'file' : type === 'directory' ? 'directory' : 'other';
      return { kind, size: Number(size), version };
    } catch (error) {
      if (isMissing(error)) return undefined;
      throw error;
    }
  }

  // The mounts are the walls. The checks here give a hidden file an error rather than an empty text, and keep a write
  // from seeming to reach the host where it would only change the container.
  return {
    stat,
    realPath,
    async readFile(path) {
      const target = await realPath(path);
      if (accessTo(target) === 'hidden') throw fileError('Permission denied', path);
      return call('read_file', target);
    },
    async writeFile(path, bytes) {
      const target = await realPath(path);
      const access = accessTo(target);
      if (access === 'hidden') throw fileError('Permission denied', path);
      if (access !== 'writable' && access !== 'private') throw fileError('Read-only file system', path);
      await call('write_file', target, bytes);
    },
    close: async () => void (await channel?.close()),
  };
}
