import type { Assignment, Command } from 'unbash';
import { flowAfter } from './builtins.ts';
import { type Expander, expandValue, expandWord, readNested } from './expand.ts';
import type { Inner, Part } from './parts.ts';
import { readRedirections } from './redirections.ts';
import {
  after,
  either,
  type Flow,
  flowOf,
  forgetting,
  inFolders,
  landing,
  type Scope,
  withArguments,
  withAssignments,
} from './scope.ts';
import { expanderAt, type Walk } from './walk.ts';
import { isKnown, isLiteral, pathFrom, programName, UNKNOWN, type Word } from './words.ts';
import { startedBy } from './wrappers.ts';

export function walkCommand(node: Command, scope: Scope, walk: Walk): Flow {
  const expander = expanderAt(scope, walk);
  const assignments: Word[] = [];
  let assigned = scope;
  for (const item of node.prefix) {
    if (item.type !== 'Assignment') continue;
    assignments.push(expandAssignment(item, expanderAt(assigned, walk)));
    assigned = withAssignments(assigned, assignments.slice(-1));
  }
  const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) =>
    word.type === 'Word' ? expandWord(word, expander) : expandAssignment(word, expander),
  );
  return start({ assignments, words, ...readRedirections(node.redirects, walk.input, expander) }, scope, walk);
}

function expandAssignment(node: Assignment, expander: Expander): Word {
  const { name, value, append, index } = node;
  if (value.type === 'Word' && !append && !index) return `${name}=${expandValue(value, expander)}`;
  readNested(node, expander);
  return `${name}=${UNKNOWN}`;
}

/** Records one part, and then whatever it starts. */
export function start(own: Pick<Part, 'assignments' | 'words' | 'input' | 'outputs'>, scope: Scope, walk: Walk): Flow {
  const [program] = own.words;
  const assignments = program === undefined ? own.assignments : [...walk.assignments, ...own.assignments];
  const { variables, folders } = withAssignments(scope, assignments);
  const part: Part = { ...own, assignments, variables, folders, via: walk.via };
  walk.found(part);
  if (!isLiteral(programName(program))) walk.doubt('the name of a program is only known once it runs');

  const inside: Walk = { ...walk, input: own.input, assignments, via: part, depth: walk.depth + 1 };
  let flow = flowAfter(part, scope, walk.surroundings);
  for (const inner of startedBy(part, walk.surroundings)) {
    const innerFlow = startInner(inner, withAssignments(scope, assignments), inside);
    if (inner.type === 'script' && inner.isTrap)
      flow = flowOf({ ...scope, traps: [...(scope.traps ?? []), inner.text] });
    // Assignments before a command last only while it runs.
    else if (inner.sharesShell) flow = assignments.length > 0 ? flowOf(either(scope, after(innerFlow))) : innerFlow;
  }
  const called = program === undefined ? undefined : scope.functions.get(program);
  if (!called) return flow;
  // The definition may have been skipped, so the program of that name counts as well.
  const body = walk.node(called.body, withArguments(scope, own.words.slice(1)), inside);
  return flowOf(either(after(flow), landing(after(body))));
}

function startInner(inner: Inner, outer: Scope, walk: Walk): Flow {
  const { folder } = inner;
  const folders = outer.folders.map((it) => (folder === undefined ? it : pathFrom(it, folder)));
  const scope = inFolders(outer, folders);
  if (inner.type === 'command') {
    const { words, assignments = [] } = inner;
    return start({ words, assignments, input: walk.input, outputs: [] }, scope, walk);
  }
  if (!isKnown(inner.text)) walk.doubt('a shell is given a script that is only known once it runs');
  if (inner.sharesShell) return walk.text(inner.text, scope, walk);
  // A new shell sees only exported variables, and which those are is not tracked.
  const fresh = forgetting(scope, (name) => name !== 'HOME' && name !== 'TMPDIR');
  return walk.text(inner.text, withArguments(withAssignments(fresh, walk.assignments), inner.args ?? []), walk);
}
