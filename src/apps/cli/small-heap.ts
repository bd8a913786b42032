/** Changing a flag voids the bytecode of Node's own modules, so it waits until a run has loaded those that it needs. */
const SETTLED_MS = 400;

/** Over a long run V8 grows its young generation to 32 MB, though a step's garbage fits in one. */
export function keepHeapSmall(): void {
  const stopGrowth = () => process.getBuiltinModule('node:v8').setFlagsFromString('--semi-space-growth-factor=1');
  setTimeout(stopGrowth, SETTLED_MS).unref();
}
