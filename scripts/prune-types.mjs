// TypeScript declares every source file. Only those that the library's entries lead to are published.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export function pruneTypes(folder, entries) {
  const kept = new Map(entries.map((entry) => [join(folder, entry), '']));
  for (const path of kept.keys()) {
    const text = readFileSync(path, 'utf8');
    kept.set(path, text);
    for (const [, name] of text.matchAll(/(?:from |import\()['"](\.[^'"]*)\.ts['"]/g)) {
      const imported = join(dirname(path), `${name}.d.ts`);
      if (!kept.has(imported)) kept.set(imported, '');
    }
  }
  rmSync(folder, { recursive: true });
  for (const [path, text] of kept) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}
