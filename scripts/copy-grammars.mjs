// The grammars' package takes 22 MB, so it is only a dev dependency: the ones in use ship compressed, in 2 MB.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

const PACKAGE = 'node_modules/@vscode/tree-sitter-wasm';
/** Each grammar is under the MIT licence, but the package names only its own maker. */
const COPYRIGHTS = `Copyright (c) 2014-2018 Max Brunsfeld (python, javascript, typescript, tsx, go, cpp, css)
Copyright (c) 2017 Maxim Sokolov (rust)
Copyright (c) 2017 Ayman Nadeem (java)
Copyright (c) 2014-2023 Max Brunsfeld, Damien Guard, Amaan Qureshi, and contributors (c-sharp)
Copyright (c) 2016 Rob Rix (ruby)
Copyright (c) 2017 Josh Vera, GitHub; 2019 Max Brunsfeld, Amaan Qureshi, Christian Frøystad, Caleb White (php)`;

export function copyGrammars() {
  const names = Object.keys(JSON.parse(readFileSync('src/syntax/source/grammars.json', 'utf8')));
  mkdirSync('dist/grammars');
  for (const name of names) {
    writeFileSync(`dist/grammars/${name}.wasm.gz`, gzipSync(readFileSync(`${PACKAGE}/wasm/tree-sitter-${name}.wasm`)));
  }
  const origin =
    "These are the tree-sitter project's grammars, as built by @vscode/tree-sitter-wasm. All are under the licence below.";
  writeFileSync(
    'dist/grammars/LICENSES.txt',
    `${origin}\n\n${COPYRIGHTS}\n\n${readFileSync(`${PACKAGE}/LICENSE`, 'utf8')}`,
  );
}
