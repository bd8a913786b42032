import { Worker } from 'node:worker_threads';
import { messageOf } from '../../core/errors.ts';
import { withResolver } from '../../core/timing.ts';
import { shippedFile } from '../../environments/shipped-file.ts';
import { type Answer, type CodeLimits, type Order, SLOT, type ThreadData } from './protocol.ts';

/** QuickJS must find its own stack full before the thread's is. */
const STACK_MB = 64;

export type Heard = Answer | { type: 'crashed'; message: string };

export type Thread = ReturnType<typeof startThread>;

export function startThread(limits: CodeLimits) {
  const control = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
  const printed = new Uint8Array(new SharedArrayBuffer(limits.printedBytes));
  const worker = new Worker(shippedFile('code-thread.js'), {
    workerData: { limits, control, printed } satisfies ThreadData,
    env: {},
    execArgv: [],
    // Kept from Pawl's own, where they would spoil the events or the screen.
    stdout: true,
    stderr: true,
    resourceLimits: { stackSizeMb: STACK_MB },
  });
  let next = withResolver<Heard>();
  const exited = withResolver<Heard>();
  worker.on('message', (answer: Answer) => next.resolve(answer));
  worker.on('error', (error) => exited.resolve({ type: 'crashed', message: messageOf(error) }));
  worker.on('exit', () => exited.resolve({ type: 'crashed', message: 'its thread ended' }));
  worker.unref();
  const heard = () => Promise.race([next.promise, exited.promise]);

  return {
    ready: heard(),
    ask(order: Order): Promise<Heard> {
      if (order.type === 'run') control.fill(0);
      next = withResolver();
      worker.postMessage(order);
      return heard();
    },
    /** Asks the program to stop, which keeps the variables. */
    interrupt: () => void Atomics.store(control, SLOT.mustStop, 1),
    takePrinted: () => Buffer.from(printed.subarray(0, Atomics.exchange(control, SLOT.printedBytes, 0))).toString(),
    end: () => worker.terminate(),
  };
}
