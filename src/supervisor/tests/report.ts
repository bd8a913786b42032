// What a check's output says about its tests.
export { type CheckRun, compareFailures } from './output/compare.ts';
export { fateOf } from './output/fate.ts';
export { createReportReader } from './output/reader.ts';
