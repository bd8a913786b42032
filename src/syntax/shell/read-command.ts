import { parse } from 'unbash';
import { walkNode } from './control-flow.ts';
import type { Reading, Surroundings } from './parts.ts';
import { after } from './scope.ts';
import type { Walk } from './walk.ts';
import { GLOB, UNKNOWN } from './words.ts';

/** Loops, functions and `eval` can multiply a short text without end. Work is counted in characters handled. */
const MAX_WORK = 4_000_000;
const WORK_PER_NODE = 100;
const MAX_SOURCE_CHARS = 256 * 1024;
const MAX_DEPTH = 24;

/** Lists what a command line would run, without running anything. It never throws. */
export function readCommand(source: string, surroundings: Surroundings): Reading {
  const reading: Reading = { parts: [] };
  let work = 0;
  function spend(amount: number, depth = 0) {
    work += amount;
    if (work > MAX_WORK || depth > MAX_DEPTH) throw new RangeError('too much work');
  }

  const top: Walk = {
    surroundings,
    input: { from: 'nowhere', text: UNKNOWN },
    assignments: [],
    depth: 0,
    node(node, scope, walk) {
      spend(WORK_PER_NODE + scope.variables.size + scope.functions.size + (scope.traps?.length ?? 0), walk.depth);
      return walkNode(node, scope, walk);
    },
    text(text, scope, walk) {
      spend(text.length > MAX_SOURCE_CHARS ? Number.POSITIVE_INFINITY : text.length);
      const flow = walk.node(parse(text), scope, walk);
      // A trap was read where it was set. By now its variables and its folder may have changed.
      const end = after(flow);
      const newTraps = end.traps?.filter((trap) => !scope.traps?.includes(trap)) ?? [];
      for (const trap of newTraps) walk.text(trap, end, { ...walk, depth: walk.depth + 1 });
      return flow;
    },
    found(part) {
      const words = [...part.assignments, ...part.words, ...part.outputs.map(({ path }) => path), part.input.text];
      spend(words.reduce((size, word) => size + word.length + 1, WORK_PER_NODE));
      reading.parts.push(part);
    },
    doubt(problem) {
      reading.problem ??= problem;
    },
  };

  const variables = new Map(Object.entries({ HOME: surroundings.home, TMPDIR: '/tmp' }));
  const text = source.replaceAll(GLOB, UNKNOWN).replaceAll('\0', UNKNOWN);
  try {
    top.text(text, { folders: [surroundings.folder], variables, functions: new Map() }, top);
  } catch (error) {
    // A full stack is a RangeError too. Whatever else the parser throws must not let the command through either.
    top.doubt(error instanceof RangeError ? 'it is too long or too deeply nested' : `the parser failed (${error})`);
  }
  return reading;
}
