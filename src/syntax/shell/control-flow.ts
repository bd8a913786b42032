import { type For, forEachChild, type Select, type SyntaxNode } from 'unbash';
import { expandWord, readNested } from './expand.ts';
import { readRedirections } from './redirections.ts';
import {
  after,
  either,
  type Flow,
  flowOf,
  forgetting,
  isSameScope,
  landing,
  type Scope,
  withArguments,
} from './scope.ts';
import { start, walkCommand } from './simple-command.ts';
import { expanderAt, type Walk } from './walk.ts';
import { UNKNOWN } from './words.ts';

const MAX_UNROLLED = 32;

/** Follows every way that a node could go. Code that cannot be reached is read too. */
export function walkNode(node: SyntaxNode, scope: Scope, walk: Walk): Flow {
  const go = (child: SyntaxNode, from = scope) => walk.node(child, from, walk);
  switch (node.type) {
    case 'Script':
    case 'CompoundList': {
      const [error] = ('errors' in node && node.errors) || [];
      if (error) walk.doubt(`it is not valid shell (${error.message})`);
      const flow = node.commands.reduce((before, child) => go(child, after(before)), flowOf(scope, ''));
      return node.commands.length > 1 ? { ...flow, output: UNKNOWN } : flow;
    }
    case 'Statement': {
      const flow = go(node.command);
      return node.background ? flowOf(scope) : flow;
    }
    case 'Command':
      return walkCommand(node, scope, walk);
    case 'AndOr':
      return node.commands.reduce((left, child, index) => {
        if (index === 0) return go(child);
        const isAnd = node.operators[index - 1] === '&&';
        const { ok, failed } = go(child, isAnd ? left.ok : left.failed);
        return isAnd
          ? { ok, failed: either(left.failed, failed), output: UNKNOWN }
          : { ok: either(left.ok, ok), failed, output: UNKNOWN };
      }, flowOf(scope));
    case 'Pipeline': {
      const last = node.commands.reduce((before, child, index) => {
        const input = index === 0 ? walk.input : { from: 'pipe' as const, text: before.output };
        return walk.node(child, scope, { ...walk, input });
      }, flowOf(scope));
      return flowOf(node.commands.length === 1 ? after(last) : scope, last.output);
    }
    case 'Redirected': {
      const { input, outputs } = readRedirections(node.redirects, walk.input, expanderAt(scope, walk));
      if (outputs.length > 0) start({ assignments: [], words: [], input, outputs }, scope, walk);
      return { ...walk.node(node.command, scope, { ...walk, input }), output: UNKNOWN };
    }
    case 'BraceGroup':
      return go(node.body);
    case 'Subshell':
    case 'Coproc':
      return flowOf(scope, go(node.body).output);
    case 'If': {
      let untaken = scope;
      const ends = [node, ...node.elif].map((branch) => {
        const { ok, failed } = go(branch.clause, untaken);
        untaken = failed;
        return after(go(branch.then, ok));
      });
      return flowOf(ends.reduce(either, node.else ? after(go(node.else, untaken)) : untaken));
    }
    case 'Case':
      for (const word of [node.word, ...node.items.flatMap((it) => it.pattern)])
        readNested(word, expanderAt(scope, walk));
      return flowOf(node.items.reduce((before, item) => either(before, after(go(item.body, before))), scope));
    case 'While':
      return repeat(scope, (from) => after(go(node.body, after(go(node.clause, from)))));
    case 'For':
    case 'Select':
      return walkFor(node, scope, walk);
    case 'ArithmeticFor':
      forEachChild(node, (child) => child !== node.body && readNested(child, expanderAt(scope, walk)));
      return repeat(scope, (from) => after(go(node.body, from)));
    case 'Function':
      // Read here as well as at each call, since a trap or another shell may call it unseen.
      go(node.body, withArguments(scope, []));
      return flowOf({ ...scope, functions: new Map(scope.functions).set(node.name.value, node) });
    case 'ArithmeticCommand':
      readNested(node, expanderAt(scope, walk));
      return flowOf(forgetting(scope, (name) => node.body.includes(name)));
    default:
      readNested(node, expanderAt(scope, walk));
      return flowOf(scope);
  }
}

/** Reads a loop's body until another round would teach nothing. Each round can only lose knowledge, so this ends. */
function repeat(scope: Scope, round: (from: Scope) => Scope): Flow {
  for (let from = scope; ; ) {
    const next = either(from, landing(round(from)));
    if (isSameScope(from, next)) return flowOf(next);
    from = next;
  }
}

function walkFor(node: For | Select, scope: Scope, walk: Walk): Flow {
  const listed = node.wordlist?.flatMap((word) => expandWord(word, expanderAt(scope, walk))) ?? [];
  const values = listed.length > 0 && listed.length <= MAX_UNROLLED ? listed : [UNKNOWN];
  return repeat(scope, (from) =>
    values.reduce((before, value) => {
      const assignment = { assignments: [`${node.name.value}=${value}`], words: [], input: walk.input, outputs: [] };
      return either(before, landing(after(walk.node(node.body, start(assignment, before, walk).ok, walk))));
    }, from),
  );
}
