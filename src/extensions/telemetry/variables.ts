// OpenTelemetry's standard variables. The SDK would read the process's, and a run may have others.
import { validateHeaderName, validateHeaderValue } from 'node:http';
import { parseKeyPairsIntoRecord } from '@opentelemetry/core';
import { defaultResource, resourceFromAttributes } from '@opentelemetry/resources';
import {
  AlwaysOffSampler,
  AlwaysOnSampler,
  ParentBasedSampler,
  type Sampler,
  TraceIdRatioBasedSampler,
} from '@opentelemetry/sdk-trace';
import { usageError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { proxyFor } from '../../core/proxy.ts';
import { VERSION } from '../../core/version.ts';

export interface Collector {
  url: URL;
  proxy: URL | undefined;
  headers: Record<string, string>;
  isJson: boolean;
  isGzipped: boolean;
  timeoutMs: number;
}

const read = (env: Variables, name: string) => env[`OTEL_${name}`]?.trim() || undefined;

const option = (env: Variables, name: string) =>
  read(env, `EXPORTER_OTLP_TRACES_${name}`) ?? read(env, `EXPORTER_OTLP_${name}`);

const positive = (text: string | undefined) => (Number(text) > 0 ? Number(text) : undefined);

/** An address or a header may hold a credential, so no error shows one. */
export function collectorIn(env: Variables): Collector {
  const exporters = read(env, 'TRACES_EXPORTER')?.toLowerCase() ?? 'otlp';
  if (!exporters.split(/\s*,\s*/).includes('otlp'))
    throw usageError(`OTEL_TRACES_EXPORTER is "${exporters}". Set it to otlp, or to none.`);
  const protocol = option(env, 'PROTOCOL')?.toLowerCase() ?? 'http/protobuf';
  if (protocol !== 'http/protobuf' && protocol !== 'http/json')
    throw usageError(`The OTLP protocol is "${protocol}". Set it to http/protobuf or http/json, usually on port 4318.`);

  const whole = read(env, 'EXPORTER_OTLP_TRACES_ENDPOINT');
  const address = whole ?? read(env, 'EXPORTER_OTLP_ENDPOINT') ?? 'http://localhost:4318';
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
    throw usageError('The OTLP endpoint is not an http or https address. Write it as in http://localhost:4318.');
  const url = new URL(address);
  if (!whole) url.pathname = `${url.pathname.replace(/\/$/, '')}/v1/traces`;

  const isGzipped = option(env, 'COMPRESSION')?.toLowerCase() === 'gzip';
  const timeoutMs = positive(option(env, 'TIMEOUT')) ?? 10_000;
  const headers = { ...headersIn(env, 'EXPORTER_OTLP_HEADERS'), ...headersIn(env, 'EXPORTER_OTLP_TRACES_HEADERS') };
  return { url, proxy: proxyFor(url, env), headers, isJson: protocol === 'http/json', isGzipped, timeoutMs };
}

function headersIn(env: Variables, variable: string): Record<string, string> {
  const headers = Object.entries(parseKeyPairsIntoRecord(read(env, variable)));
  try {
    for (const [name, value] of headers) {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    }
  } catch {
    throw usageError(`OTEL_${variable} holds a character that no header may. Write it as name=value,name=value.`);
  }
  return Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value]));
}

export function providerOptionsIn(env: Variables) {
  const given = parseKeyPairsIntoRecord(read(env, 'RESOURCE_ATTRIBUTES'));
  const name = read(env, 'SERVICE_NAME') ?? given['service.name'] ?? 'pawl';
  const service = resourceFromAttributes({ 'service.version': VERSION, ...given, 'service.name': name });
  const longest = read(env, 'SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT') ?? read(env, 'ATTRIBUTE_VALUE_LENGTH_LIMIT');
  return {
    resource: defaultResource().merge(service),
    sampler: samplerIn(env),
    spanLimits: { attributeValueLengthLimit: positive(longest) },
  };
}

export const batchDelayIn = (env: Variables) => positive(read(env, 'BSP_SCHEDULE_DELAY'));

function samplerIn(env: Variables) {
  const name = read(env, 'TRACES_SAMPLER')?.toLowerCase() ?? 'parentbased_always_on';
  const withParent = (root: Sampler) => (name.startsWith('parentbased_') ? new ParentBasedSampler({ root }) : root);
  switch (name.replace(/^parentbased_/, '')) {
    case 'always_on':
      return withParent(new AlwaysOnSampler());
    case 'always_off':
      return withParent(new AlwaysOffSampler());
    case 'traceidratio': {
      const ratio = Number(read(env, 'TRACES_SAMPLER_ARG') ?? 1);
      if (ratio >= 0 && ratio <= 1) return withParent(new TraceIdRatioBasedSampler(ratio));
      throw usageError('OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1.');
    }
    default:
      throw usageError(
        `OTEL_TRACES_SAMPLER is "${name}". Set it to always_on, always_off or traceidratio, with or without parentbased_.`,
      );
  }
}

/** Some instrumentations take `true`, and newer ones the places where content goes. */
export const wantsContent = (env: Variables) =>
  /^(true|span_only|span_and_event)$/i.test(read(env, 'INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT') ?? '');
