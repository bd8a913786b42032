// Where the usual tools put what they make of a source file, when a new time on that file is not enough.
import { join, parse } from 'node:path';
import { escapeRegExp } from '../../core/format.ts';

export interface Compiled {
  folder: string;
  name: RegExp;
}

const MAVEN_SOURCE = /^(.*?\/)?src\/(main|test)\/(?:java|kotlin|scala|groovy|resources)(\/.*)?$/s;
const SCRIPT_OUTPUTS = ['dist', 'build', 'out'];

export function compiledFrom(path: string, isRemoved: boolean): Compiled[] {
  const { dir, base, name, ext } = parse(path);
  const stem = escapeRegExp(name);
  // Python goes by the source's size and its time in whole seconds, which two versions can share.
  if (ext === '.py') return [{ folder: join(dir, '__pycache__'), name: new RegExp(`^${stem}\\.[^.]+-.*\\.pyc$`) }];

  const [isMaven, module = '', kind, inner = ''] = MAVEN_SOURCE.exec(dir) ?? [];
  if (isMaven) {
    const folder = `${module}target/${kind === 'test' ? 'test-classes' : 'classes'}${inner}`;
    return [{ folder, name: new RegExp(`^(${stem}(Kt)?(\\$.*)?\\.class|${escapeRegExp(base)})$`) }];
  }

  if (!isRemoved || !/^\.[cm]?tsx?$/.test(ext)) return [];
  // The compiler leaves the output of a source that is gone, and `node --test dist` would run it.
  const parts = dir ? dir.split('/') : [];
  const outputs = new RegExp(`^${stem}\\.([cm]?js|d\\.[cm]?ts)(\\.map)?$`);
  return [...parts, ''].flatMap((part, depth) => {
    const insides = [parts.slice(depth), ...(part === 'src' ? [parts.slice(depth + 1)] : [])];
    return SCRIPT_OUTPUTS.flatMap((output) =>
      insides.map((inside) => ({ folder: join(...parts.slice(0, depth), output, ...inside), name: outputs })),
    );
  });
}
