import type { ParsedScript, SyntaxNode } from 'unbash';
import type { Expander } from './expand.ts';
import type { Input, Part, Surroundings } from './parts.ts';
import type { Flow, Scope } from './scope.ts';
import { UNKNOWN, type Word } from './words.ts';

/** A place in a command line, and the means to go on from it. Control flow and simple commands call each other by it. */
export interface Walk {
  surroundings: Surroundings;
  input: Input;
  /** Those of the wrappers around this place. */
  assignments: Word[];
  via?: Part;
  depth: number;
  node(node: SyntaxNode, scope: Scope, walk: Walk): Flow;
  text(source: Word, scope: Scope, walk: Walk): Flow;
  found(part: Part): void;
  /** Notes that something may run which was not read. */
  doubt(problem: string): void;
}

export function expanderAt(scope: Scope, walk: Walk): Expander {
  return {
    scope,
    substitute(script: ParsedScript | undefined) {
      if (!script) throw new RangeError('nested too deeply');
      return walk.node(script, scope, walk).output;
    },
    // As a part that no rule can allow, it asks wherever an unlisted program would.
    evaluate() {
      const { folders, variables } = scope;
      walk.found({ assignments: [], words: ['((', UNKNOWN, '))'], folders, variables, input: walk.input, outputs: [] });
    },
  };
}
