// Finds what a file defines. The grammars name their nodes alike, so one table serves them all.
import type { Node } from 'web-tree-sitter';
import { clip } from '../../core/format.ts';
import { MAX_PARSE_MS } from './parser.ts';

export interface Definition {
  name: string;
  signature: string;
  /** Lines, from 1. */
  first: number;
  last: number;
  /** How many definitions it stands in. */
  depth: number;
}

export const MAX_SIGNATURE_CHARS = 160;
const words = (text: string) => text.trim().split(/\s+/);

/** Namespaces are left out, or they would be all that is outermost. */
const DEFINITIONS = words(`
  function_definition function_declaration generator_function_declaration function_signature function_item
  function_signature_item method_definition method_declaration method_signature abstract_method_signature method_elem
  method singleton_method constructor_declaration class_definition class_declaration abstract_class_declaration class
  interface_declaration enum_declaration struct_declaration record_declaration trait_declaration property_declaration
  annotation_type_declaration type_alias_declaration type_spec type_alias struct_item enum_item union_item trait_item
  impl_item mod_item type_item macro_definition class_specifier struct_specifier enum_specifier union_specifier
  type_definition preproc_function_def module internal_module rule_set
  media_statement keyframes_statement`);
/** These count at the top of a file, or when their value is a function. */
const BINDINGS = words(`
  variable_declarator public_field_definition field_definition pair assignment_expression assignment const_item
  static_item const_spec var_spec`);
/** These count in C and C++, where they declare a function. */
const PROTOTYPES = ['declaration', 'field_declaration'];
/** Parents whose first words belong to the signature. */
const WRAPPERS = words(`
  export_statement lexical_declaration variable_declaration expression_statement type_declaration const_declaration
  var_declaration template_declaration ambient_declaration`);
const FUNCTIONS = words('arrow_function function_expression generator_function');
const TEST_CALL = /^(?:describe|suite|test|it)(?:\.\w+)?\(\s*(['"`])(.*?)\1/;

/** None if it takes too long, as with very deep nesting: a part would pass for the whole. */
export function definitionsIn(root: Node, text: string): Definition[] {
  const found: Definition[] = [];
  const openUntil: number[] = [];
  const deadline = performance.now() + MAX_PARSE_MS;
  for (const node of root.descendantsOfType([...DEFINITIONS, ...BINDINGS, ...PROTOTYPES, 'expression_statement'])) {
    if (performance.now() > deadline) return [];
    // Keywords have types too, such as `class`, and Python's root is a `module`.
    if (!node.isNamed || node.id === root.id) continue;
    while ((openUntil.at(-1) ?? Infinity) <= node.startIndex) openUntil.pop();
    const described = describe(node, text, openUntil.length === 0);
    if (!described) continue;
    const { startPosition: start, endPosition: end } = node;
    const decorated = node.type.endsWith('_definition') && node.parent?.type === 'decorated_definition' && node.parent;
    const first = (decorated ? decorated.startPosition : start).row + 1;
    found.push({ ...described, first, last: Math.max(first, end.row + (end.column ? 1 : 0)), depth: openUntil.length });
    openUntil.push(node.endIndex);
  }
  return found;
}

function describe(node: Node, text: string, isOutermost: boolean) {
  const { type, startIndex } = node;
  if (type === 'expression_statement') {
    const call = TEST_CALL.exec(text.slice(startIndex, startIndex + MAX_SIGNATURE_CHARS));
    return call ? { name: clip(call[2] ?? '', 40), signature: `${call[0]})` } : undefined;
  }
  let body = node.childForFieldName('body');
  if (BINDINGS.includes(type)) {
    const value = node.childForFieldName('value') ?? node.childForFieldName('right');
    if (value && FUNCTIONS.includes(value.type)) body = value.childForFieldName('body');
    else if (type === 'pair' || !isOutermost || wrapped(node).parent?.parent || isImport(value)) return undefined;
  }
  if (PROTOTYPES.includes(type) && !declaratorsOf(node).some((it) => it.type === 'function_declarator'))
    return undefined;
  // Without a body, `struct point` only names a type.
  if (type.endsWith('_specifier') && !body) return undefined;

  const from = wrapped(node).startIndex;
  const head = text.slice(from, Math.min(body?.startIndex ?? node.endIndex, from + 10 * MAX_SIGNATURE_CHARS));
  const signature = tidy(body ? head : (head.split('\n', 1)[0] ?? ''));
  return { name: clip(tidy(nameOf(node)?.text ?? signature), 60), signature: clip(signature, MAX_SIGNATURE_CHARS) };
}

const isImport = (value: Node | null) => value?.childForFieldName('function')?.text === 'require';

/** The node with its `export const` and the like, unless it shares them with others. */
function wrapped(node: Node): Node {
  const { parent } = node;
  const isOwn = parent && WRAPPERS.includes(parent.type) && parent.startPosition.row === node.startPosition.row;
  return isOwn && node.previousNamedSibling?.type !== node.type ? wrapped(parent) : node;
}

/** In C a name stands innermost, inside its pointers and parameters. */
function declaratorsOf(node: Node): Node[] {
  const inner = node.type === 'reference_declarator' ? node.firstNamedChild : node.childForFieldName('declarator');
  return inner ? [inner, ...declaratorsOf(inner)] : [];
}

function nameOf(node: Node): Node | null {
  let name = declaratorsOf(node).at(-1) ?? null;
  for (const field of ['name', 'left', 'key', 'property', 'type']) name ??= node.childForFieldName(field);
  return name;
}

const tidy = (code: string) =>
  code
    .replace(/\s(#|\/\/) .*/g, '')
    .replace(/\s+/g, ' ')
    .replace(/([([]) |,? ([)\]])/g, '$1$2')
    .trim()
    .replace(/ ?(=>|= [[{(]|[{:;=,])$/, '');
