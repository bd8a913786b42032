import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRedactor } from '../../src/context/redact.ts';
import type { Secret } from '../../src/core/secret.ts';

function knowing(...secrets: Secret[]) {
  const redactor = createRedactor();
  redactor.learn(secrets);
  return redactor;
}

const KEY = { name: 'KEY', value: 'pa"ss/wörd 12+3' };
const text = (bytes: Uint8Array) => Buffer.from(bytes).toString();

test.each([
  KEY.value,
  'pa\\"ss/wörd 12+3',
  'pa\\"ss/w\\u00f6rd 12+3',
  'pa\\"ss\\/wörd 12+3',
  'pa%22ss%2Fw%C3%B6rd%2012%2B3',
  'pa%22ss%2Fw%C3%B6rd+12%2B3',
])('hides the spelling %s', (spelling) => {
  expect(knowing(KEY).text(`<${spelling}>`)).toBe('<[redacted:KEY]>');
});

test('hides a long value whole, and line by line when its lines are numbered', () => {
  const lines = ['-----BEGIN PRIVATE KEY-----', 'A1'.repeat(20_000), 'B2'.repeat(32), '-----END PRIVATE KEY-----'];
  const redactor = knowing({ name: 'PEM', value: lines.join('\n') });
  expect(redactor.text(lines.join('\n'))).toBe('[redacted:PEM]');
  expect(redactor.text(lines.map((line, i) => `${i} ${line}`).join('\n'))).toBe(
    `0 ${lines[0]}\n1 [redacted:PEM]\n2 [redacted:PEM]\n3 ${lines[3]}`,
  );
});

test('hides a weak value only in its place', () => {
  const redactor = knowing({ name: 'PW', value: 'test', onlyAfter: ['PW='] });
  expect(redactor.text('npm test\nPW=test\nPW=testing\nPW=test')).toBe(
    'npm test\nPW=[redacted:PW]\nPW=testing\nPW=[redacted:PW]',
  );
});

test('keeps an old value hidden, and an open stream follows what is learned', () => {
  const redactor = knowing({ name: 'KEY', value: 'old-1234' });
  const stream = redactor.stream();
  expect(text(stream.push(Buffer.from('old-1234 ')))).toBe('[redacted:KEY] ');
  redactor.learn([{ name: 'KEY', value: 'new-5678' }]);
  expect(text(stream.push(Buffer.from('old-1234 new-5678')))).toBe('[redacted:KEY] [redacted:KEY]');
});

test('a stream holds back only the start of a secret, and leaves other bytes alone', () => {
  const stream = knowing(KEY).stream();
  const binary = Buffer.from([0xff, 0, 0xc3, 0x5b]);
  expect(stream.push(binary)).toEqual(binary);
  expect(text(stream.push(Buffer.from('ready pa"')))).toBe('ready ');
  expect(text(stream.push(Buffer.from('x p')))).toBe('pa"x ');
  expect(text(stream.flush())).toBe('p');
  expect(createRedactor().stream().push(binary)).toBe(binary);
});

test('knows its own markers, and those from before a resume', () => {
  const redactor = knowing(KEY);
  expect(redactor.markerIn('[redacted:OTHER] [redacted:KEY]')).toBe('[redacted:KEY]');
  expect(redactor.markerIn('[redacted:OTHER]')).toBeUndefined();
  redactor.noteMarkers('OTHER=[redacted:OTHER]');
  expect(redactor.markerIn('[redacted:OTHER]')).toBe('[redacted:OTHER]');
});

// So few letters that secrets overlap and contain each other all the time.
const words = (minLength: number, maxLength: number, units = ['x', 'y', 'é', ' ', '=']) =>
  fc.string({ unit: fc.constantFrom(...units), minLength, maxLength });
const secrets = (value: fc.Arbitrary<string>) =>
  fc.array(
    fc.record(
      { name: fc.constantFrom('A', 'B'), value, onlyAfter: fc.array(words(1, 2), { minLength: 1, maxLength: 2 }) },
      { requiredKeys: ['name', 'value'] },
    ),
    { maxLength: 4 },
  );

test('any chunking gives what the whole text gives, with no secret left', () => {
  fc.assert(
    fc.property(secrets(words(1, 5)), words(0, 60), fc.array(fc.nat(6)), (known, input, sizes) => {
      const redactor = knowing(...known);
      const stream = redactor.stream();
      let rest = Buffer.from(input);
      const parts = [...sizes, Infinity].map((size) => {
        const chunk = rest.subarray(0, size);
        rest = rest.subarray(size);
        return stream.push(chunk);
      });
      const output = text(Buffer.concat([...parts, stream.flush()]));
      expect(output).toBe(redactor.text(input));
      for (const { value, onlyAfter } of known) if (!onlyAfter) expect(output).not.toContain(value);
    }),
    { numRuns: 2000 },
  );
});

test('a second pass changes nothing, even where a secret is spelled like a marker', () => {
  const units = ['x', 'y', ' ', 'red', 'acted', ':', 'A', '[', ']'];
  fc.assert(
    fc.property(secrets(words(1, 3, units)), words(0, 40, units), (known, input) => {
      const redactor = knowing(...known);
      const once = redactor.text(input);
      expect(redactor.text(once)).toBe(once);
    }),
    { numRuns: 3000 },
  );
});
