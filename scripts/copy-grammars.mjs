// The grammars' package takes 22 MB, so it is only a dev dependency: the ones in use ship compressed, in 2 MB.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

const PACKAGE = 'node_modules/@vscode/tree-sitter-wasm';

export function copyGrammars() {
  const names = Object.keys(JSON.parse(readFileSync('src/syntax/source/grammars.json', 'utf8')));
  mkdirSync('dist/grammars');
  for (const name of names) {
    writeFileSync(`dist/grammars/${name}.wasm.gz`, gzipSync(readFileSync(`${PACKAGE}/wasm/tree-sitter-${name}.wasm`)));
  }
  const origin = "These are the tree-sitter project's grammars, as built by @vscode/tree-sitter-wasm.";
  writeFileSync('dist/grammars/LICENSES.txt', `${origin}\n\n${readFileSync(`${PACKAGE}/LICENSE`, 'utf8')}`);
}
