import { describe } from 'vitest';
import { conforms } from './conformance-suite.ts';
import { standInEngine } from './container-engines.ts';
import { onEachBackEnd } from './sandbox/support.ts';

// The suite finds processes through /proc.
describe.runIf(process.platform === 'linux')('conformance', () => {
  describe('local', () => conforms('local'));
  describe('container, on a stand-in engine', () => conforms('docker', (where) => standInEngine(where).containers));
  onEachBackEnd(({ name }) => conforms(name));
});
