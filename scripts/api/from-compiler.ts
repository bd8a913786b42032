// The parts of the public API that only the compiler knows: the library's types, and what commands print as JSON.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isCallExpression, isIdentifier } from 'typescript/ast/is';
import { API, type Project, SymbolFlags, type Type } from 'typescript/sync';
import { typePrinter } from './type-printer.ts';

export const ROOT = join(import.meta.dirname, '..', '..');

function withProject<Result>(tsconfig: string, read: (project: Project) => Result): Result {
  const api = new API({ cwd: ROOT });
  try {
    return read(api.createSnapshot({ openProjects: [tsconfig] }).getProjects()[0]);
  } finally {
    api.close();
  }
}

/** From the built package in `root`, which lacks the members that are marked internal. */
export function libraryTypes(root = ROOT) {
  const { exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  return withProject(join(root, 'scripts/api/tsconfig.json'), ({ checker, program }) => {
    const printer = typePrinter(checker);
    const entries = Object.entries<{ types?: string }>(exports).map(([path, { types }]) => {
      const module = types && checker.getSymbolAtLocation(program.getSourceFile(join(root, types)));
      const exported = (module ? checker.getExportsOfModule(module) : []).map((symbol) => {
        const target = symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
        if (!(target.flags & SymbolFlags.Value)) printer.exportType(target);
        return { name: symbol.name, target };
      });
      return { name: `pawl${path.slice(1)}`, exported: exported.sort((a, b) => a.name.localeCompare(b.name, 'en')) };
    });
    const modules = entries.map(({ name, exported }) => ({
      name,
      exports: exported.map(({ name, target }) =>
        target.flags & SymbolFlags.Value
          ? `${name}: ${printer.print(checker.getTypeOfSymbol(target))}`
          : `type ${name}`,
      ),
    }));
    return { modules, declarations: printer.declarations() };
  });
}

/** The type of each argument of `printJson`, but for the events of a run, which are the library's `AgentEvent`. */
export function printedLines(eventTypes: string[]) {
  return withProject(join(ROOT, 'tsconfig.json'), ({ checker, program }) => {
    const printer = typePrinter(checker);
    const lines: { types: string[]; fields: string[]; text: string }[] = [];
    const membersOf = (type: Type) => (type.isUnionType() ? type.getTypes() : [type]);

    function add(line: Type, file: string): void {
      const tag = line.getProperty('type');
      const types = tag ? membersOf(checker.getTypeOfSymbol(tag)).map((type) => type.value) : [];
      if (!tag || !types.every(Boolean)) throw new Error(`${file} prints a line whose type is no literal.`);
      if (types.every((type) => eventTypes.includes(type))) return;
      lines.push({ types, fields: line.getProperties().map(({ name }) => name), text: printer.spelledOut(line) });
    }

    for (const file of program.getSourceFileNames().toSorted()) {
      if (!file.startsWith(join(ROOT, 'src')) || !readFileSync(file, 'utf8').includes('printJson(')) continue;
      program.getSourceFile(file).forEachChild(function visit(node): undefined {
        if (isCallExpression(node) && isIdentifier(node.expression) && node.expression.text === 'printJson')
          for (const line of membersOf(checker.getTypeAtLocation(node.arguments[0]))) add(line, file);
        node.forEachChild(visit);
      });
    }
    lines.sort((a, b) => `${a.types} ${a.text}`.localeCompare(`${b.types} ${b.text}`, 'en'));
    return { lines, declarations: printer.declarations() };
  });
}
