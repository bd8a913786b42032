// Posts spans to a collector. The SDK's own exporters keep a process alive through their timeout and all their retries.
import { setTimeout as pause } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { ExportResultCode } from '@opentelemetry/core';
import { JsonTraceSerializer, ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import type { ReadableSpan, SpanExporter } from '@opentelemetry/sdk-trace';
import { codeOf, messageOf } from '../../core/errors.ts';
import { startTimer } from '../../core/timing.ts';
import { VERSION } from '../../core/version.ts';
import { proxyAgent } from '../../models/http/proxy.ts';
import type { Collector } from './variables.ts';

/** After its run, a process stays this long for an answer, and `SEND_TICKS` times as long to connect and send. */
const TICK_MS = 100;
const SEND_TICKS = 10;
const RETRY_AFTER_MS = [1000, 4000];
const WORTH_A_RETRY = [429, 502, 503, 504];
const MOST_BYTES_UNDER_WAY = 64 * 1024 * 1024;

type Fault = { why: string; mayPass: boolean };

export function exporterTo(
  collector: Collector,
  isGoing: () => boolean,
  onLoss: (message: string) => void,
): SpanExporter {
  const serializer = collector.isJson ? JsonTraceSerializer : ProtobufTraceSerializer;
  const report = (why: string) =>
    onLoss(`Traces did not reach ${collector.url.origin}: ${why}. Check the OTEL_ variables.`);
  let bytesUnderWay = 0;

  async function deliver(spans: ReadableSpan[]): Promise<void> {
    const plain = serializer.serializeRequest(spans);
    if (!plain) return;
    if (bytesUnderWay > MOST_BYTES_UNDER_WAY) return report('it is too far behind');
    const body = collector.isGzipped ? gzipSync(plain) : plain;
    bytesUnderWay += body.length;
    try {
      for (const delayMs of [...RETRY_AFTER_MS, undefined]) {
        const fault = await post(collector, body, isGoing);
        // At once, since the process may not live to see the next try.
        if (fault) report(fault.why);
        if (!fault?.mayPass || delayMs === undefined) return;
        await pause(delayMs, undefined, { ref: false });
      }
    } finally {
      bytesUnderWay -= body.length;
    }
  }

  return {
    export(spans, done) {
      deliver(spans).catch((error) => report(messageOf(error)));
      // Until it hears this, the SDK runs a timer that holds the process.
      done({ code: ExportResultCode.SUCCESS });
    },
    shutdown: async () => {},
  };
}

async function post(collector: Collector, body: Uint8Array, isGoing: () => boolean): Promise<Fault | undefined> {
  const { url, proxy, isJson, isGzipped, timeoutMs } = collector;
  const http = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  const stop = new AbortController();
  const { signal } = stop;
  const headers = {
    'user-agent': `pawl/${VERSION}`,
    ...collector.headers,
    'content-type': isJson ? 'application/json' : 'application/x-protobuf',
    ...(isGzipped && { 'content-encoding': 'gzip' }),
  };
  const agent = proxy ? await proxyAgent(proxy, url, { signal }) : false;

  const timers: NodeJS.Timeout[] = [];
  return new Promise<Fault | undefined>((resolve) => {
    const giveUp = () => resolve({ why: 'it did not answer in time', mayPass: true });
    // An attempt to connect holds a process whatever is done to its socket, so it is given up soon after the run.
    // Ticks are counted, and not time, so that a busy process does not blame the collector.
    let ticks = 0;
    const sending = setInterval(() => isGoing() || ++ticks < SEND_TICKS || giveUp(), TICK_MS).unref();
    timers.push(sending, startTimer(timeoutMs, giveUp).unref());
    const request = http.request(url, { method: 'POST', headers, agent, signal });
    request.on('finish', () => {
      clearInterval(sending);
      request.socket?.unref();
      timers.push(setTimeout(() => {}, TICK_MS));
    });
    request.on('error', (error) => resolve({ why: codeOf(error) ?? messageOf(error), mayPass: true }));
    request.on('response', ({ statusCode = 0 }) => {
      const isTaken = statusCode >= 200 && statusCode < 300;
      resolve(isTaken ? undefined : { why: `it answered ${statusCode}`, mayPass: WORTH_A_RETRY.includes(statusCode) });
    });
    request.end(body);
  }).finally(() => {
    for (const timer of timers) clearTimeout(timer);
    stop.abort();
  });
}
