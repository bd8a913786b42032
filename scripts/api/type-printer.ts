// Writes types out as the compiler sees them, so that neither a file's place nor a type's spelling shows.
import { type Checker, type Signature, SymbolFlags, type Symbol as TsSymbol, type Type } from 'typescript/sync';
import { listOf, objectOf, unionOf } from './layout.ts';

const isOurs = (symbol: TsSymbol) => symbol.declarations.every(({ path }) => !path.includes('/node_modules/'));
const angled = (parts: string[]) => (parts.length ? `<${parts.join(', ')}>` : '');

export function typePrinter(checker: Checker) {
  const names = new Map<number, string>();
  /** The named types that have been mentioned. It grows while it is printed. */
  const mentioned = new Map<string, TsSymbol>();
  const underWay = new Set<number>();

  function mention(symbol: TsSymbol): string {
    let name = symbol.name;
    while ((mentioned.get(name) ?? symbol).id !== symbol.id) name += "'";
    mentioned.set(name, symbol);
    return name;
  }

  function print(type: Type): string {
    const [alias, symbol] = [type.getAliasSymbol(), type.getSymbol()];
    if (names.has(type.id)) return names.get(type.id) as string;
    if (alias && isOurs(alias)) return mention(alias) + angled(type.getAliasTypeArguments().map(print));
    if (type.isTupleType()) return checker.typeToString(type);
    if (!type.isClassOrInterface() && !type.isTypeReference()) return spelledOut(type);
    const count = type.isTypeReference() ? type.getTarget().getTypeParameters().length : 0;
    const given = count ? checker.getTypeArguments(type).slice(0, count).map(print) : [];
    if (checker.isArrayType(type)) return (symbol.name === 'ReadonlyArray' ? 'readonly ' : '') + listOf(given[0]);
    return (isOurs(symbol) ? mention(symbol) : symbol.name) + angled(given);
  }

  function printUnion(type: Type, isOptional = false): string {
    const parts = type.getTypes().map((part) => (part.getCallSignatures().length ? `(${print(part)})` : print(part)));
    const isBoolean = parts.includes('true') && parts.includes('false');
    const kept = parts.filter((part) => !(isOptional && part === 'undefined'));
    if (isOptional && kept.length === 1) return print(type.getNonNullableType());
    return unionOf(kept.map((part) => (isBoolean ? part.replace(/^(true|false)$/, 'boolean') : part)));
  }

  function spelledOut(type: Type): string {
    if (type.isErrorType()) throw new Error('A public type does not resolve. Run: npm run build');
    if (type.isUnionType()) return printUnion(type);
    if (type.isIntersectionType() && !type.getTypes().every((part) => part.isObjectType()))
      return type.getTypes().map(print).sort().join(' & ');
    if (!type.isObjectType() && !type.isIntersectionType()) return checker.typeToString(type);
    if (underWay.has(type.id)) return 'itself';
    underWay.add(type.id);
    const calls = type.getCallSignatures().map(printSignature);
    const indexes = type.getIndexInfos().map(({ keyType, valueType }) => `[${print(keyType)}]: ${print(valueType)}`);
    const properties = type.getProperties().toSorted((a, b) => a.name.localeCompare(b.name, 'en'));
    const members = [...indexes, ...properties.map((property) => printMember(property))];
    underWay.delete(type.id);
    return calls.length === 1 && !members.length ? calls[0] : objectOf([...calls, ...members]);
  }

  function printMember(symbol: TsSymbol, isOptional = Boolean(symbol.flags & SymbolFlags.Optional)): string {
    const type = checker.getTypeOfSymbol(symbol);
    const name = `${checker.isReadonlySymbol(symbol) ? 'readonly ' : ''}${symbol.name.replace(/^__@(\w+)@\d+$/, '[$1]')}`;
    if (!isOptional) return `${name}: ${print(type)}`;
    const given = type.getNonNullableType();
    const isNamed = (given.getAliasSymbol() && isOurs(given.getAliasSymbol())) || names.has(given.id);
    return `${name}?: ${type.isUnionType() && !isNamed ? printUnion(type, true) : print(isNamed ? given : type)}`;
  }

  function printTypeParameter(parameter: Type): string {
    const [bound, usual] = [
      checker.getConstraintOfTypeParameter(parameter),
      checker.getDefaultFromTypeParameter(parameter),
    ];
    return `${print(parameter)}${bound ? ` extends ${print(bound)}` : ''}${usual ? ` = ${print(usual)}` : ''}`;
  }

  function printSignature(signature: Signature): string {
    const parameters = signature.getParameters().map((parameter, at, all) => {
      const declaration = parameter.valueDeclaration?.resolve();
      const dots = signature.hasRestParameter && at === all.length - 1 ? '...' : '';
      return dots + printMember(parameter, !dots && Boolean(declaration && checker.isOptionalParameter(declaration)));
    });
    const generic = angled(signature.getTypeParameters().map(printTypeParameter));
    return `${generic}(${parameters.join(', ')}) => ${print(signature.getReturnType())}`;
  }

  return {
    print,
    spelledOut,
    /** An export goes by its own name, even if it is inferred from a schema. */
    exportType: (symbol: TsSymbol) => names.set(checker.getDeclaredTypeOfSymbol(symbol).id, mention(symbol)),
    /** Every type that has been named so far, and all that those lead to. */
    declarations(): string[] {
      const written: string[] = [];
      for (const [name, symbol] of mentioned) {
        const type = checker.getDeclaredTypeOfSymbol(symbol);
        const generic = symbol.declarations[0].resolve().typeParameters ?? [];
        const parameters = generic.map((node) => printTypeParameter(checker.getTypeAtLocation(node)));
        written.push(`type ${name}${angled(parameters)} = ${spelledOut(type)}`);
      }
      return written.sort();
    },
  };
}
